apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata: {name: fleet}
spec:
  namespaces: [shop]
  template:
    spec:
      volumes: [{name: logs, hostPath: {path: /var/log}}]
      containers:
        - name: default
          env: [{name: PROXY, value: new.example.com}]
          resources: {requests: {memory: 256Mi}}
