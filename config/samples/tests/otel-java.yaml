apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: otel-java
files: [../policies/otel-java.yaml, cluster.yaml]
cases:
  - name: keeps the application's own options
    object: deployment/cart
    policies: [otel-java]
    has:
      spec:
        containers:
          - env: [{name: JAVA_TOOL_OPTIONS, value: "-Xmx512m -javaagent:*"}]
  - name: leaves a pod without the annotation alone
    object: job/report
    unchanged: true
