apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: ca-bundle
files: [../policies/ca-bundle.yaml, cluster.yaml]
cases:
  - name: mounts the bundle by its content
    object: deployment/cart
    has:
      spec: {volumes: [{name: ca-bundle, configMap: {name: "ca-bundle-*"}}]}
  - name: leaves other namespaces alone
    object: job/report
    unchanged: true
