# A team's own policy: every pod of its namespace learns where to send traces.
apiVersion: podtailor.dev/v1alpha1
kind: NamespacedPodDefaults
metadata:
  name: tracing
spec:
  template:
    spec:
      containers:
        - name: default
          env: [{name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector:4318"}]
