# Teams add to NO_PROXY with an annotation on the pod or its namespace. A container that sets NO_PROXY itself keeps
# its value, and can build on the list: "$(COMMON_NO_PROXY),db.example.com".
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: no-proxy
spec:
  namespaceSelector: {}
  variables:
    - name: MORE_HOSTS
      from:
        - podAnnotation: example.com/no-proxy
        - namespaceAnnotation: example.com/no-proxy
      default: .internal
  template:
    spec:
      containers:
        - name: default
          env:
            - {name: COMMON_NO_PROXY, value: "localhost,127.0.0.1,.svc,$(MORE_HOSTS)"}
            # Not one of this policy's variables, so Kubernetes expands it.
            - {name: NO_PROXY, value: $(COMMON_NO_PROXY)}
