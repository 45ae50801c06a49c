apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: mirror-every-host
files: [../policies/mirror-every-host.yaml, cluster.yaml]
cases:
  - name: keeps the host in the name
    object: deployment/cart
    has:
      spec:
        containers:
          - image: mirror.example.com/docker.io/library/eclipse-temurin:21
  - name: leaves our own registry alone
    object: job/report
    unchanged: true
