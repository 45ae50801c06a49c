# A policy, and a pod that it matches: podtailor render --diff -f config/samples/preview.yaml
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata: {name: eu-region}
spec:
  namespaces: [shop]
  match: [{spec: {containers: [{image: "docker.io/library/busybox:*"}]}}]
  images: [{from: docker.io, to: mirror.example.com}]
  template:
    spec:
      nodeSelector: {region: eu}
      containers:
        - name: default  # every container
          env: [{name: REGION, value: eu}]
---
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec:
  containers:
    - {name: web, image: "busybox:1"}
