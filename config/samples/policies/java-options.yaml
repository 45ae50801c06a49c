# Java containers size their heap by their memory limit, unless they have their own options. Sidecars get nothing.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: java-options
spec:
  namespaceSelector: {}
  matchContainers:
    - image: "*jdk*"
    - image: "*jre*"
    - image: "*temurin*"
  template:
    spec:
      containers:
        - name: default
          env:
            - {name: JAVA_TOOL_OPTIONS, value: "-XX:MaxRAMPercentage=75"}
