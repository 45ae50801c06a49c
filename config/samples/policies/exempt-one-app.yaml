# Every container has a read-only root, but for one application of one team. That team's other pods are not exempt,
# and neither is an application of that name elsewhere.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: exempt-one-app
spec:
  namespaceSelector: {}
  exclude:
    - metadata:
        namespace: billing
        labels: {app: invoices}
  override:
    spec:
      containers:
        - name: default
          securityContext: {readOnlyRootFilesystem: true}
