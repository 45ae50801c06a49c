# Gives the pods of one namespace a label, unless they have it.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: add-team}
spec:
  rules:
    - name: label
      match: {any: [{resources: {kinds: [Pod], namespaces: [shop]}}]}
      mutate:
        patchStrategicMerge: {metadata: {labels: {+(team): retail}}}
