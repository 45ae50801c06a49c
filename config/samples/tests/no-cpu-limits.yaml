apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: no-cpu-limits
files: [../policies/no-cpu-limits.yaml, cluster.yaml]
cases:
  - name: drops only the CPU limit
    object: deployment/cart
    has:
      spec:
        containers:
          - resources: {limits: {memory: 1Gi}}
    lacks:
      - spec: {containers: [{resources: {limits: {cpu: "*"}}}]}
