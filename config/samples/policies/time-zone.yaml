# TZ comes from the pod's annotation, or else its namespace's. With neither, a container gets none.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: time-zone
spec:
  namespaceSelector: {}
  variables:
    - name: TIME_ZONE
      from:
        - podAnnotation: example.com/time-zone
        - namespaceAnnotation: example.com/time-zone
  template:
    spec:
      containers:
        - name: default
          env:
            - {name: TZ, value: $(TIME_ZONE)}
