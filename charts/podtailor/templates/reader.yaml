apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podtailor-reader
  labels: {{- include "podtailor.labels" . | nindent 4 }}
rules:
  # `explain`, `render --live` and `status --outdated` lay the cluster's policies on a team's pods.
  - apiGroups: [podtailor.dev]
    resources: [poddefaults]
    verbs: [get, list, watch]
  # The API server fills in a pod from these, before and after the policies.
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [list]
  # The operator's Lease says which namespaces it leaves out.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [podtailor]
    verbs: [list]
{{- if dig "policies" "readableByAll" false .Values.AsMap }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podtailor-reader
  labels: {{- include "podtailor.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podtailor-reader}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- end }}
