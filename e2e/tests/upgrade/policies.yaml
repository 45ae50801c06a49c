# Every release must accept these. Each that changes pods gives a label of its own name, by which the load knows it.
# The timeouts are the longest, so that a busy test machine is not taken for a fault.
kind: PodDefaults
metadata: {name: $NAMESPACE-proxy}
spec:
  namespaces: [$NAMESPACE]
  priority: 10
  excludeContainers: [istio-proxy]
  webhook: {timeoutSeconds: 10}
  template:
    metadata:
      labels: {proxy: given}
      annotations: {example.com/contact: "Plattform <ops@example.com>, Zürich"}
    spec:
      containers:
        - name: default
          env: [{name: HTTPS_PROXY, value: "http://proxy.example.com:3128"}]
---
kind: PodDefaults
metadata: {name: $NAMESPACE-pool}
spec:
  namespaceSelector:
    matchLabels: {team: ml}
  webhook: {timeoutSeconds: 10}
  template:
    metadata:
      labels: {pool: given}
    spec:
      tolerations: [{key: example.com/pool, operator: Exists, effect: NoSchedule}]
      containers:
        - name: primary
          resources:
            requests: {cpu: 1m, memory: 1Mi}
---
kind: PodDefaults
metadata: {name: $NAMESPACE-logs}
spec:
  namespaceSelector: {}
  selector:
    matchExpressions: [{key: ship-logs, operator: Exists}]
  initContainerPosition: Last
  podTemplate: {enabled: false}
  webhook: {timeoutSeconds: 10}
  template:
    metadata:
      labels: {logs: given}
    spec:
      initContainers:
        - name: shipper
          image: local/busybox:1
          restartPolicy: Always
          resources:
            requests: {cpu: 0.001}
          volumeMounts: [{name: logs, mountPath: /logs, readOnly: true}]
      containers:
        - name: default
          volumeMounts: [{name: logs, mountPath: /logs}]
      volumes: [{name: logs, emptyDir: {}}]
---
kind: PodDefaults
metadata: {name: $NAMESPACE-closed}
spec:
  namespaces: [$NAMESPACE]
  selector:
    matchLabels: {guarded: "yes"}
  webhook: {failurePolicy: Fail, timeoutSeconds: 10}
  template:
    metadata:
      labels: {closed: given}
    spec:
      containers:
        - name: default
          securityContext: {allowPrivilegeEscalation: false}
---
# Suspended once it is in force, and its objects then edited by hand.
kind: PodDefaults
metadata: {name: $NAMESPACE-suspended}
spec:
  namespaces: [$NAMESPACE-ml]
  selector:
    matchLabels: {role: task}
  webhook: {timeoutSeconds: 10}
  template:
    metadata:
      labels: {suspended: given}
---
# Given a bad edit once it is in force.
kind: PodDefaults
metadata: {name: $NAMESPACE-refused}
spec:
  namespaces: [$NAMESPACE, $NAMESPACE-ml]
  selector:
    matchLabels: {role: task}
  webhook: {timeoutSeconds: 10}
  template:
    metadata:
      labels: {refused: given}
    spec:
      terminationGracePeriodSeconds: 5
---
kind: PodDefaults
metadata: {name: $NAMESPACE-template-only}
spec:
  namespaces: [$NAMESPACE-ml]
  webhook: {enabled: false}
  podTemplate: {name: flyte}
  template:
    spec:
      enableServiceLinks: false
