apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: region
spec:
  namespaces: [demo]
  template:
    spec:
      containers:
        - name: default  # every container
          env: [{name: REGION, value: eu}]
