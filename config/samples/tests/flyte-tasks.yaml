apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: flyte-tasks
files: [../policies/flyte-tasks.yaml, cluster.yaml]
cases:
  - name: gives a task shared memory
    pod:
      metadata: {namespace: shop, labels: {execution-id: a1}}
      spec:
        containers: [{name: app, image: app}]
    has:
      spec:
        containers:
          - volumeMounts: [{mountPath: /dev/shm}]
  - name: leaves other pods alone
    object: deployment/cart
    unchanged: true
