apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: exempt-one-app
files: [../policies/exempt-one-app.yaml, cluster.yaml]
cases:
  - name: locks the root file system
    object: deployment/cart
    has:
      spec:
        containers:
          - securityContext: {readOnlyRootFilesystem: true}
  - name: exempts the one application
    pod:
      metadata: {namespace: billing, labels: {app: invoices}}
      spec:
        containers: [{name: app, image: app}]
    unchanged: true
