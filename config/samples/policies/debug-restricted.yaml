# kubectl debug works under the restricted Pod Security level, with no --profile=restricted and with a root image.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: debug-restricted
spec:
  namespaceSelector:
    matchLabels: {pod-security.kubernetes.io/enforce: restricted}
  podTemplate: {enabled: false}
  # kubectl's general profile adds SYS_PTRACE.
  remove:
    - ephemeralContainers[default-ephemeral].securityContext.capabilities.add
  override:
    spec:
      ephemeralContainers:
        - name: default-ephemeral
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
