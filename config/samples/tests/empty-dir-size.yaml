apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: empty-dir-size
files: [../policies/empty-dir-size.yaml, cluster.yaml]
cases:
  - name: limits an emptyDir
    object: deployment/cart
    has:
      spec: {volumes: [{name: scratch, emptyDir: {sizeLimit: 1Gi}}]}
  - name: adds no volume
    object: job/report
    unchanged: true
