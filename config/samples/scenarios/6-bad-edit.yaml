# An edit whose sidecar cannot be pulled. Its rollout halts at the first workload, and takes the edit back.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: fleet
spec:
  namespaces: [shop]
  rollout:
    restart: {maxConcurrent: 1, patienceSeconds: 10}
  template:
    spec:
      imagePullSecrets: [{name: registry}]
      initContainers:
        - {name: shipper, image: "127.0.0.1:1/shipper:2", restartPolicy: Always}
