{{- /* `dig`, because `helm upgrade --reuse-values` from a chart without this value leaves it out. */}}
{{- if dig "teamPolicies" "enabled" true .Values.AsMap }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podtailor-team-policy-view
  labels:
    {{- include "podtailor.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  # Whoever may read a namespace's pods may read what shapes them. Kubernetes passes this on to edit and admin.
  - apiGroups: [podtailor.dev]
    resources: [namespacedpoddefaults, namespacedpoddefaults/status]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podtailor-team-policy-edit
  labels:
    {{- include "podtailor.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  # Not their status, which says what is in force. Kubernetes passes this on to admin.
  - apiGroups: [podtailor.dev]
    resources: [namespacedpoddefaults]
    verbs: [create, update, patch, delete, deletecollection]
---
# A team policy can run code in every pod of its namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: podtailor-team-policy
  labels: {{- include "podtailor.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [podtailor.dev]
        apiVersions: ["*"]
        resources: [namespacedpoddefaults]
        operations: [CREATE, UPDATE]
  validations:
    # A change of the metadata alone passes, as when the garbage collector takes a finalizer off.
    - expression: >-
        oldObject != null && object.spec == oldObject.spec ||
        authorizer.group('apps').resource('deployments').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: >-
        a NamespacedPodDefaults can be created or changed only by someone who may create Deployments in its namespace
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: podtailor-team-policy
  labels: {{- include "podtailor.labels" . | nindent 4 }}
spec:
  policyName: podtailor-team-policy
  validationActions: [Deny]
{{- end }}
