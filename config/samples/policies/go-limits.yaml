# Go programs keep to their container's limits, with a tenth of the memory to spare. It replaces linking automemlimit and
# automaxprocs into each program. It does not follow a limit that is resized while the pod runs.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: go-limits
spec:
  namespaceSelector: {}
  selector:
    matchLabels: {runtime: go}
  variables:
    - {name: MEMORY, from: [{containerLimit: memory}], percent: 90, format: Integer}
    - {name: CORES, from: [{containerLimit: cpu}], format: Integer}
  template:
    spec:
      containers:
        - name: default
          env:
            - {name: GOMEMLIMIT, value: $(MEMORY)}
            - {name: GOMAXPROCS, value: $(CORES)}
