# A plain pod passes the restricted Pod Security level. A pod's own settings still win, so enforce that level too.
# The API token is left alone: a pod that names a service account needs it. Turn it off on the ServiceAccount instead.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: hardening
spec:
  namespaceSelector:
    matchLabels: {pod-security.kubernetes.io/enforce: restricted}
  template:
    spec:
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: default
          securityContext: &confined
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      initContainers:
        - name: default-init
          securityContext: *confined
