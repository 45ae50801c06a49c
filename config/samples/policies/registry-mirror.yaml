# Public images come from the mirror: nginx:1.27 becomes mirror.example.com/docker/library/nginx:1.27.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: registry-mirror
spec:
  namespaceSelector: {}
  images:
    - {from: docker.io, to: mirror.example.com/docker}
    - {from: quay.io, to: mirror.example.com/quay}
