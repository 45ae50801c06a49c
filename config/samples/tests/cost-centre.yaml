apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: cost-centre
files: [../policies/cost-centre.yaml, cluster.yaml]
cases:
  - name: copies the namespace's label
    object: deployment/cart
    has:
      metadata: {labels: {cost-centre: retail}}
  - name: falls back to the default
    object: job/report
    has:
      metadata: {labels: {cost-centre: unassigned}}
