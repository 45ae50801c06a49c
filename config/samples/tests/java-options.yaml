apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: java-options
files: [../policies/java-options.yaml, cluster.yaml]
cases:
  - name: sizes the heap
    pod:
      spec:
        containers: [{name: app, image: openjdk}]
    has:
      spec:
        containers:
          - env: [{name: JAVA_TOOL_OPTIONS, value: "-XX:MaxRAMPercentage=75"}]
  - name: keeps the application's own options
    object: deployment/cart
    unchanged: true
