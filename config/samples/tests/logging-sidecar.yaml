apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: logging-sidecar
files: [../policies/logging-sidecar.yaml, cluster.yaml]
cases:
  - name: adds the shipper
    object: deployment/cart
    has:
      spec: {initContainers: [{name: log-shipper, restartPolicy: Always}]}
  - name: leaves other pods alone
    object: job/report
    unchanged: true
