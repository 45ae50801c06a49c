# Kyverno's usual way to give every tenant's pods a pull secret: one rule clones it, and one names it.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: pull}
spec:
  rules:
    - name: clone
      match: {any: [{resources: {kinds: [Namespace], selector: {matchLabels: {tier: tenant}}}}]}
      generate:
        apiVersion: v1
        kind: Secret
        name: registry
        namespace: "{{ request.object.metadata.name }}"
        synchronize: true
        clone: {namespace: platform, name: registry}
    - name: use
      match: {any: [{resources: {kinds: [Pod], namespaceSelector: {matchLabels: {tier: tenant}}}}]}
      mutate:
        patchStrategicMerge: {spec: {imagePullSecrets: [{name: registry}]}}
