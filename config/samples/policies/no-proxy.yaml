# NO_PROXY gains the cluster's hosts, and those in an annotation on the pod or its namespace. A container keeps its own.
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
            # The first reference stands for the container's own list. Kubernetes expands the second.
            - {name: NO_PROXY, value: "$(NO_PROXY),$(COMMON_NO_PROXY)"}
