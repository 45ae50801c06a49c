{{/* Objects have fixed names: webhook configurations and CRDs are cluster-wide, so a cluster holds one podtailor. */}}

{{- define "podtailor.labels" -}}
app.kubernetes.io/name: podtailor
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "podtailor.selectorLabels" -}}
app.kubernetes.io/name: podtailor
app.kubernetes.io/component: operator
{{- end }}

{{- define "podtailor.tlsSecret" -}}
{{ .Values.tls.existingSecret | default "podtailor-tls" }}
{{- end }}

{{/* With commas. The default is here too, since `helm upgrade --reuse-values` gives an old release's values. */}}
{{- define "podtailor.dependencyKinds" -}}
{{ dig "dependencyKinds" (list "persistentvolumeclaims" "services") .Values.environments | join "," }}
{{- end }}

{{/* What the operator's pods and the uninstall hook's pod share. */}}
{{- define "podtailor.podSettings" -}}
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
enableServiceLinks: false
{{- $nodeSelector := ternary (dict "kubernetes.io/os" "linux") .Values.nodeSelector (kindIs "invalid" .Values.nodeSelector) }}
{{- with $nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- end }}

{{- define "podtailor.containerSettings" -}}
{{- $image := .Values.image -}}
{{- if $image.digest -}}
image: "{{ $image.repository }}@{{ $image.digest }}"
{{- else -}}
image: "{{ $image.repository }}:{{ $image.tag | default .Chart.AppVersion }}"
{{- end }}
imagePullPolicy: {{ $image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- if kindIs "invalid" .Values.resources }}
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}
{{- else if .Values.resources }}
resources: {{- toYaml .Values.resources | nindent 2 }}
{{- end }}
{{- end }}
