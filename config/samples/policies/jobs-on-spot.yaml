# The pods of Jobs, a CronJob's too, prefer the tainted spot nodes, and run elsewhere when those are full.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: jobs-on-spot
spec:
  namespaceSelector: {}
  match:
    - metadata:
        ownerReferences: [{kind: Job}]
  template:
    spec:
      tolerations:
        - {key: spot, operator: Exists, effect: NoSchedule}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions:
                  - {key: pool, operator: In, values: [spot]}
