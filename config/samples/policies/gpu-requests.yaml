# A pod that asks for a GPU goes to the tainted GPU nodes. It needs no label.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: gpu-requests
spec:
  namespaceSelector: {}
  match:
    - spec:
        containers:
          - resources:
              limits: {nvidia.com/gpu: "*"}
  template:
    spec:
      nodeSelector: {pool: gpu}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
