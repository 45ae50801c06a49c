# What format 2 added, apart from rollouts. Every release from that one on must accept these.
kind: PodDefaults
metadata: {name: $NAMESPACE-tailored}
spec:
  namespaces: [$NAMESPACE-shop]
  match: [{spec: {containers: [{image: "registry.example.com/*"}]}}]
  exclude: [{metadata: {labels: {spared: "yes"}}}]
  webhook: {timeoutSeconds: 10}
  variables:
    - {name: COST_CENTRE, from: [{podLabel: cost-centre}, {namespaceLabel: cost-centre}], default: none}
    - {name: CONTAINER, from: [{field: ContainerName}]}
  template:
    metadata:
      labels: {tailored: given, billed-to: $(COST_CENTRE)}
    spec:
      containers:
        - name: default
          env: [{name: SERVICE_NAME, value: $(CONTAINER)}]
  remove: ["containers[default].resources.limits[cpu]"]
  override:
    spec:
      containers:
        - name: default
          env: [{name: LOG_LEVEL, value: warning}]
  images: [{from: registry.example.com, to: docker.io/local}]
---
kind: NamespacedPodDefaults
metadata: {name: tracing, namespace: $NAMESPACE-shop}
spec:
  podTemplate: {enabled: true}
  template:
    metadata:
      labels: {tracing: given}
    spec:
      containers:
        - name: default
          env: [{name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector:4318"}]
---
kind: Environment
metadata: {name: served}
spec:
  poolsize: 1
  terminationGracePeriod: 1
  runtime:
    image: local/busybox:1
    port: 8080
    container:
      command: [httpd, -f, -p, "8080"]
    drainSeconds: 1
    disruptionBudget: {maxUnavailable: 1}
    service:
      type: NodePort
      sessionAffinity: ClientIP
      labels: {tier: web}
      annotations: {example.com/owner: shop}
      ports: [{name: metrics, port: 9090}]
