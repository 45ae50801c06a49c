# Tenants' pods get the CA bundle that is kept in the namespace platform, and a new bundle outdates them. It replaces
# trust-manager with a mounting webhook. It does not join several bundles, and writes no Java trust store.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: ca-bundle
spec:
  namespaceSelector:
    matchLabels: {tier: tenant}
  copies:
    - {kind: ConfigMap, namespace: platform, name: ca-bundle, tracked: true}
  template:
    spec:
      containers:
        - name: default
          env:
            - {name: SSL_CERT_DIR, value: /etc/ca-bundle}
          volumeMounts: [{name: ca-bundle, mountPath: /etc/ca-bundle, readOnly: true}]
      volumes:
        - name: ca-bundle
          configMap: {name: ca-bundle}
