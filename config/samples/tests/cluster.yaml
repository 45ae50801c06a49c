# What the recipes' Tests meet. The namespace `default` has no labels, and so is outside most recipes.
apiVersion: v1
kind: Namespace
metadata: {name: default}
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    cost-centre: retail
    egress: proxy
    overcommit: "true"
    platform: flyte
    registry: private
    stage: production
    tier: tenant
  annotations:
    example.com/local-time: "false"
    example.com/time-zone: Europe/Paris
---
apiVersion: v1
kind: Namespace
metadata:
  name: billing
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cart
  namespace: shop
  annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/cart"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ca-bundle, namespace: platform}
data: {ca.crt: an example}
---
apiVersion: v1
kind: Secret
metadata: {name: registry, namespace: platform}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: "{}"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: cart}
  template:
    metadata:
      labels: {app.kubernetes.io/name: cart, logs: file}
      annotations: {example.com/otel-java: "true"}
    spec:
      serviceAccountName: cart
      containers:
        - name: app
          image: eclipse-temurin:21
          env:
            - {name: JAVA_TOOL_OPTIONS, value: -Xmx512m}
            - {name: NO_PROXY, value: db}
          resources:
            limits: {cpu: "2", memory: 1Gi}
      volumes:
        - {name: scratch, emptyDir: {}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: report, namespace: default}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: app, image: registry.example.com/report}]
