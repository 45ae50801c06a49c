apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: registry-mirror
files: [../policies/registry-mirror.yaml, cluster.yaml]
cases:
  - name: moves an image of Docker Hub
    object: deployment/cart
    has:
      spec:
        containers:
          - image: mirror.example.com/docker/library/eclipse-temurin:21
  - name: leaves other registries alone
    object: job/report
    unchanged: true
