# The OpenTelemetry Java agent, for pods or namespaces with the annotation example.com/otel-java: "true".
# It replaces the OpenTelemetry operator's injection for Java. It runs no collector, and sets no sampler.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: otel-java
spec:
  namespaceSelector: {}
  variables:
    - name: INJECT
      from:
        - podAnnotation: example.com/otel-java
        - namespaceAnnotation: example.com/otel-java
      matches: ["true"]
    - name: WORKLOAD
      from: [{field: Workload}]
  template:
    spec:
      initContainers:
        - name: otel-agent
          image: otel/autoinstrumentation-java:2.10.0
          command: [cp, /javaagent.jar, /otel/javaagent.jar]
          volumeMounts:
            - {name: otel-agent, mountPath: /otel}
            # Copying a file needs no API token. A mount in its place keeps the pod's token from the agent's image.
            - {name: otel-agent, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
          resources:
            limits: {cpu: 200m, memory: 64Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      containers:
        - name: primary
          env:
            # The reference stands for the container's own options.
            - {name: JAVA_TOOL_OPTIONS, value: "$(JAVA_TOOL_OPTIONS) -javaagent:/otel/javaagent.jar"}
            - {name: OTEL_SERVICE_NAME, value: $(WORKLOAD)}
            - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector.observability:4318"}
          volumeMounts: [{name: otel-agent, mountPath: /otel, readOnly: true}]
      volumes:
        - name: otel-agent
          emptyDir: {sizeLimit: 200Mi}
