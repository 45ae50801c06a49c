apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: corporate-proxy
files: [../policies/corporate-proxy.yaml, cluster.yaml]
cases:
  - name: adds the proxy, and keeps the application's own list
    object: deployment/cart
    has:
      spec:
        containers:
          - env: [{name: HTTPS_PROXY, value: "http://proxy.*"}, {name: NO_PROXY, value: db}]
  - name: leaves other namespaces alone
    object: job/report
    unchanged: true
