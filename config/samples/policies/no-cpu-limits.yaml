# No container is throttled. Requests stay, also one that the API server copied from the limit.
# It cannot work under a quota on limits.cpu, which requires the limit: there the removal is skipped, with a warning.
# A LimitRange with a default CPU limit puts that in its place, so take the default out of it.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: no-cpu-limits
spec:
  namespaceSelector: {}
  remove:
    - containers[default].resources.limits[cpu]
    - initContainers[default-init].resources.limits[cpu]
