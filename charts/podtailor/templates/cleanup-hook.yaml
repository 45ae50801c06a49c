{{- /*
Runs after the uninstall, since a running operator would make the webhook configurations again.
By then the chart's RBAC is gone, so the hook brings its own.
*/}}
{{- define "podtailor.cleanupMetadata" -}}
name: podtailor-cleanup
labels: {{- include "podtailor.labels" . | nindent 2 }}
annotations:
  helm.sh/hook: post-delete
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- if .Values.cleanupHook.enabled -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: {{ .Release.Namespace }}
  {{- include "podtailor.cleanupMetadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "podtailor.cleanupMetadata" . | nindent 2 }}
rules:
  # It finds podtailor's webhook configurations and deletes them.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    verbs: [list, delete]
  # It then sets each policy's Ready to false, or a reinstall would seem done at once.
  - apiGroups: [podtailor.dev]
    resources: [poddefaults, namespacedpoddefaults]
    verbs: [list]
  - apiGroups: [podtailor.dev]
    resources: [poddefaults/status, namespacedpoddefaults/status]
    verbs: [patch]
  # It frees the operator's Lease, which a new operator would wait for.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [podtailor]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "podtailor.cleanupMetadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podtailor-cleanup}
subjects:
  - kind: ServiceAccount
    name: podtailor-cleanup
    namespace: {{ .Release.Namespace }}
---
apiVersion: batch/v1
kind: Job
metadata:
  namespace: {{ .Release.Namespace }}
  {{- include "podtailor.cleanupMetadata" . | nindent 2 }}
    helm.sh/hook-weight: "1"
spec:
  backoffLimit: 3
  activeDeadlineSeconds: 240
  template:
    metadata:
      labels:
        {{- include "podtailor.labels" . | nindent 8 }}
        app.kubernetes.io/component: cleanup
        # A sidecar would keep the Job from ending.
        sidecar.istio.io/inject: "false"
    spec:
      serviceAccountName: podtailor-cleanup
      restartPolicy: Never
      {{- include "podtailor.podSettings" . | nindent 6 }}
      {{- with dig "nodeAffinity" dict (.Values.affinity | default dict) }}
      affinity:
        nodeAffinity: {{- toYaml . | nindent 10 }}
      {{- end }}
      containers:
        - name: cleanup
          {{- include "podtailor.containerSettings" . | nindent 10 }}
          args: [cleanup]
{{- end }}
