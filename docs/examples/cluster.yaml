apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata: {name: fleet}
spec:
  namespaces: [shop]
  template:
    spec:
      containers:
        - name: default
          env: [{name: PROXY, value: old.example.com}, {name: LEGACY, value: "1"}]
          resources: {requests: {memory: 64Mi}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: memory, namespace: shop}
spec: {hard: {requests.memory: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "busybox:1"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec: {containers: [{name: cart, image: "busybox:1"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec: {containers: [{name: search, image: "busybox:1"}]}
