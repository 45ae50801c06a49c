{{- if .Values.environments.admissionPolicy.enabled }}
# The operator can create any pod, so an overlay would let whoever may write Environments do the same.
# A Service can expose a pod, and a budget can keep a node from being drained.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: podtailor-environment-overlay
  labels: {{- include "podtailor.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [podtailor.dev]
        apiVersions: ["*"]
        resources: [environments]
        operations: [CREATE, UPDATE]
  variables:
    # The old spec counts too: removing an overlay can remove a restriction.
    - name: specs
      expression: "oldObject == null ? [dyn(object.spec)] : [dyn(object.spec), dyn(oldObject.spec)]"
    - name: hasOverlay
      expression: >-
        variables.specs.exists(spec,
          'imagepullsecret' in spec && spec['imagepullsecret'] != '' ||
          ['runtime', 'builder'].exists(role, role in spec &&
            ['podspec', 'container', 'metadata'].exists(field, field in spec[role] && size(spec[role][field]) > 0)))
    # Any other change counts, since a new image would run with the overlay's volumes and service account.
    - name: onlyScalesOrSuspends
      expression: >-
        oldObject != null && variables.specs.all(spec, spec.all(field,
          field in ['poolsize', 'suspend'] ||
          variables.specs.all(other, field in other && other[field] == spec[field])))
  validations:
    - expression: >-
        !variables.hasOverlay || variables.onlyScalesOrSuspends ||
        authorizer.group('apps').resource('deployments').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: >-
        an Environment with a podspec, container, pod metadata or imagepullsecret can be created or changed only by
        someone who may create Deployments in its namespace; without that right, only poolsize and suspend can change
    {{- range list (list "service" "" "services" "Services") (list "disruptionBudget" "policy" "poddisruptionbudgets" "PodDisruptionBudgets") }}
    - expression: >-
        variables.onlyScalesOrSuspends ||
        !variables.specs.exists(spec, ['runtime', 'builder'].exists(role,
          role in spec && '{{ index . 0 }}' in spec[role] && size(spec[role]['{{ index . 0 }}']) > 0)) ||
        authorizer.group('{{ index . 1 }}').resource('{{ index . 2 }}').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: >-
        an Environment with a {{ index . 0 }} can be created or changed only by someone who may create {{ index . 3 }}
        in its namespace; without that right, only poolsize and suspend can change
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: podtailor-environment-overlay
  labels: {{- include "podtailor.labels" . | nindent 4 }}
spec:
  policyName: podtailor-environment-overlay
  validationActions: [Deny]
{{- end }}
