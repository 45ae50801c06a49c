apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: jobs-on-spot
files: [../policies/jobs-on-spot.yaml, cluster.yaml]
cases:
  - name: lets a Job onto spot nodes
    object: job/report
    has:
      spec: {tolerations: [{key: spot}]}
  - name: leaves a Deployment alone
    object: deployment/cart
    unchanged: true
