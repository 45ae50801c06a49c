apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: gpu-requests
files: [../policies/gpu-requests.yaml, cluster.yaml]
cases:
  - name: sends a pod with a GPU to the pool
    pod:
      spec:
        containers: [{name: app, image: app, resources: {limits: {nvidia.com/gpu: 1}}}]
    has:
      spec: {nodeSelector: {pool: gpu}}
  - name: leaves other pods alone
    object: deployment/cart
    unchanged: true
