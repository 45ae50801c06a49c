apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: pull-secrets
files: [../policies/pull-secrets.yaml, cluster.yaml]
cases:
  - name: names the pull secret
    object: deployment/cart
    has:
      spec: {imagePullSecrets: [{name: private-registry}]}
  - name: leaves other namespaces alone
    object: job/report
    unchanged: true
