apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: cloud-identity
files: [../policies/cloud-identity.yaml, cluster.yaml]
cases:
  - name: gives the account's role
    object: deployment/cart
    has:
      spec:
        containers:
          - env: [{name: AWS_ROLE_ARN, value: "*:role/cart"}]
  - name: leaves an account with no role alone
    object: job/report
    unchanged: true
