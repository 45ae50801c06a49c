apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: gpu-pool
files: [../policies/gpu-pool.yaml, cluster.yaml]
cases:
  - name: gives a labelled pod a GPU
    pod:
      metadata: {labels: {accelerator: gpu}}
      spec:
        containers: [{name: app, image: app}]
    has:
      spec: {nodeSelector: {pool: gpu}}
  - name: leaves other pods alone
    object: deployment/cart
    unchanged: true
