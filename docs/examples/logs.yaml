# A sidecar for every pod in the namespace `orders`. The times are short for the guide; both default to 60 s.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: logs
spec:
  namespaces: [orders]
  rollout:
    restart: {soakSeconds: 5, patienceSeconds: 10}
  template:
    spec:
      containers:
        - name: ship-logs
          image: busybox:1
          command: [sh, -c, "trap exit TERM; sleep 3600 & wait"]
