apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata: {name: ca}
spec:
  namespaces: [shop]
  template:
    spec:
      volumes: [{name: ca, configMap: {name: corporate-ca}}]
      containers: [{name: default, volumeMounts: [{name: ca, mountPath: /etc/ca}]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      containers: [{name: app, image: cart}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: shop}
spec:
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      containers: [{name: app, image: search}]
      volumes: [{name: ca, emptyDir: {}}]
---
apiVersion: v1
kind: Pod
metadata: {name: probe, namespace: shop, labels: {podtailor.dev/skip: "true"}}
spec:
  containers: [{name: app, image: probe}]
