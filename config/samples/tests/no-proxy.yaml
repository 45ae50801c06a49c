apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: no-proxy
files: [../policies/no-proxy.yaml, cluster.yaml]
cases:
  - name: extends the application's own list
    object: deployment/cart
    has:
      spec:
        containers:
          - env: [{name: NO_PROXY, value: "db,$(COMMON_NO_PROXY)"}]
