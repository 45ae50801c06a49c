# A policy and a workload in one Argo CD Application. The policy is in an earlier wave, so the Deployment is applied
# only once the policy is healthy. That needs the checks in argocd-cm.yaml. What the policy names or copies belongs in
# the wave -2, and podtailor itself in -3.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: corporate-proxy
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
spec:
  namespaces: [shop]
  template:
    spec:
      containers:
        - name: default
          env: [{name: HTTPS_PROXY, value: "http://proxy.example.com:3128"}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: busybox:1
          command: [httpd, -f, -p, "8080"]
