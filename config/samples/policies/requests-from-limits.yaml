# A container requests a quarter of its CPU limit and half of its memory limit, whatever it asked for.
# It replaces OpenShift's ClusterResourceOverride. It derives no CPU limit from the memory limit.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: requests-from-limits
spec:
  namespaceSelector:
    matchLabels: {overcommit: "true"}
  variables:
    - {name: CPU, from: [{containerLimit: cpu}], percent: 25, min: 10m}
    - {name: MEMORY, from: [{containerLimit: memory}], percent: 50}
  # A template would lose, since the API server has made each limit the request by then.
  override:
    spec:
      containers:
        - name: default
          resources:
            requests: {cpu: $(CPU), memory: $(MEMORY)}
