# Tenants' pods pull with the Secret that is kept in the namespace platform. The chart's copies.secrets must list its name.
# It replaces imagepullsecret-patcher, or a reflector. It changes pods, and leaves service accounts alone.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: copied-pull-secret
spec:
  namespaceSelector:
    matchLabels: {tier: tenant}
  copies:
    - {kind: Secret, namespace: platform, name: registry}
  template:
    spec:
      imagePullSecrets:
        - name: registry
