apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: copied-pull-secret
files: [../policies/copied-pull-secret.yaml, cluster.yaml]
cases:
  - name: names the pull secret
    object: deployment/cart
    has:
      spec: {imagePullSecrets: [{name: registry}]}
  - name: leaves other namespaces alone
    object: job/report
    unchanged: true
