apiVersion: v1
kind: ServiceAccount
metadata:
  name: podtailor
  namespace: {{ .Release.Namespace }}
  labels: {{- include "podtailor.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podtailor
  labels: {{- include "podtailor.labels" . | nindent 4 }}
rules:
  # It reads its own resources, and writes only their status.
  - apiGroups: [podtailor.dev]
    resources: [poddefaults, namespacedpoddefaults, environments]
    verbs: [get, list, watch]
  - apiGroups: [podtailor.dev]
    resources: [poddefaults/status, namespacedpoddefaults/status, environments/status]
    verbs: [patch]
  # Policies select namespaces by label. One made a moment ago is fetched, as the watch may lag.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  # The cluster's default PriorityClass counts as unset on a pod.
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  # The API server fills in a pod from these after the webhook, and what a policy adds must fit that.
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list, watch]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [list, watch]
  # A quota refuses a container that lacks an amount which it counts, so a policy must leave none.
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list, watch]
  # A policy's default must not hide a variable that a pod takes from a ConfigMap. Only the keys are kept.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
  # An edit of a policy waits for the service accounts, ConfigMaps, claims and classes that it names. A variable can
  # read an account's annotations.
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get, list, watch]
  # A policy owns a webhook configuration.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    verbs: [get, list, watch, create, patch, delete]
  # A policy owns a PodTemplate in each matching namespace, and an Environment owns Services.
  - apiGroups: [""]
    resources: [podtemplates, services]
    verbs: [get, list, watch, create, patch, delete]
  # An Environment owns Deployments.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
  # And disruption budgets.
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  # It judges workloads, and fetches an Environment's dependencies once more before it releases a rollout.
  - apiGroups: [apps]
    resources: [statefulsets, daemonsets]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch]
  # ReplicaSets and pods hold the causes of unready workloads, and a policy counts the pods in its scope.
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  # So do events. It also records events of its own.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch, create]
  # The scheduler of 1.34 does not say which taint keeps a pod out, so that is read from the nodes.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  # A pod may wait for a claim, and an Environment whose claim only one node or pod can use must roll without a surge.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch]
  # A volume that is tied to one node allows a surge after all.
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get]
  {{- range include "podtailor.dependencyKinds" . | splitList "," | compact }}
  {{- $name := splitn "." 2 . }}
  # An Environment may depend on these.
  - apiGroups: [{{ $name._1 | default "" | quote }}]
    resources: [{{ $name._0 }}]
    verbs: [get, list, watch]
  {{- if eq . "services" }}
  # A Service is ready when it has an endpoint.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  {{- else if $name._1 }}
  # Their definition may say when they are ready.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [{{ . }}]
    verbs: [get]
  {{- end }}
  {{- end }}
  # It replaces an Environment's Pending pod whose blocker has gone, which the scheduler would leave for five minutes.
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  {{- if dig "copies" "configMaps" true .Values.AsMap }}
  # A policy's copies of ConfigMaps.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create, patch, delete]
  {{- end }}
  {{- with dig "copies" "secrets" list .Values.AsMap }}
  {{- if has (include "podtailor.tlsSecret" $) . }}
  {{- fail "copies.secrets names the Secret that holds podtailor's own certificate; remove that name" }}
  {{- end }}
  # A policy's copies of Secrets, and their sources. The names also limit `create`, since it is made by an apply.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: {{ toJson . }}
    verbs: [get, list, watch, create, patch, delete]
  {{- end }}
  # A copy is kept for as long as a workload names it.
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [list]
  {{- if dig "restarts" "enabled" false .Values.AsMap }}
  # A policy's rollout restarts workloads.
  - apiGroups: [apps]
    resources: [statefulsets, daemonsets]
    verbs: [patch]
  {{- end }}
  {{- if dig "healing" "enabled" true .Values.AsMap }}
  # It deletes a pod that a withdrawn revision has stranded. An eviction would be refused while a budget is short.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podtailor
  labels: {{- include "podtailor.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podtailor}
subjects:
  - kind: ServiceAccount
    name: podtailor
    namespace: {{ .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: podtailor
  namespace: {{ .Release.Namespace }}
  labels: {{- include "podtailor.labels" . | nindent 4 }}
rules:
  # The webhook's certificate.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ include "podtailor.tlsSecret" . | quote }}]
    verbs: [get, list, watch{{ if not .Values.tls.existingSecret }}, update{{ end }}]
  {{- if not .Values.tls.existingSecret }}
  # It makes that Secret. RBAC cannot limit `create` to a name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  {{- end }}
  # Leader election.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [podtailor]
    verbs: [get, update]
  # It makes that Lease.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  # A replica that is told to stop serves until its endpoint has gone.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: podtailor
  namespace: {{ .Release.Namespace }}
  labels: {{- include "podtailor.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: podtailor}
subjects:
  - kind: ServiceAccount
    name: podtailor
    namespace: {{ .Release.Namespace }}
