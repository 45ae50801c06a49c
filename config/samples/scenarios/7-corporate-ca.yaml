# Every tenant's pods get the corporate CA, and a new CA is rolled out like an edit. Its source is in `platform`.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata: {name: corporate}
spec:
  namespaceSelector: {matchLabels: {tier: tenant}}
  copies:
    - {kind: ConfigMap, namespace: platform, name: corporate-ca, tracked: true}
  rollout: {restart: {soakSeconds: 5}}
  template:
    spec:
      volumes: [{name: corporate-ca, configMap: {name: corporate-ca}}]
      containers:
        - name: default
          volumeMounts: [{name: corporate-ca, mountPath: /etc/corporate-ca, readOnly: true}]
