# Every image but your own comes through one mirror: quay.io/x/y becomes mirror.example.com/quay.io/x/y.
# It replaces the rewriting of k8s-image-swapper. It copies no image, and does not fall back to the first registry.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: mirror-every-host
spec:
  namespaceSelector: {}
  images:
    - {from: "*", to: mirror.example.com, keepHost: true}
    - {from: registry.example.com, to: registry.example.com}
