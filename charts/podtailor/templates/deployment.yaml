{{- $ports := list (int .Values.ports.webhook) (int .Values.ports.metrics) }}
{{- if eq (first $ports) (last $ports) }}
{{- fail "ports.webhook and ports.metrics are the same; give each its own" }}
{{- end }}
{{- if and .Values.hostNetwork (or (has 10250 $ports) (has 8080 $ports)) }}
{{- fail "with hostNetwork, 10250 is the kubelet's and 8080 is seldom free; set ports.webhook and ports.metrics to ports that are free on the nodes, such as 10260 and 10261" }}
{{- end }}
{{- $selector := include "podtailor.selectorLabels" . | fromYaml }}
{{- $affinity := deepCopy (.Values.affinity | default dict) }}
{{- $repels := dig "podAntiAffinity" "requiredDuringSchedulingIgnoredDuringExecution" list $affinity }}
{{- $labels := merge (dict) $selector (include "podtailor.labels" . | fromYaml) (.Values.podLabels | default dict) }}
{{- /*
An old pod's anti-affinity repels new pods too, so an upgrade that drops the rule would never finish on a full cluster.
Pods without the rule therefore carry a label that the rule lets pass.
*/}}
{{- range $repels }}
{{- if hasKey . "labelSelector" }}
{{- $exemption := dict "key" "podtailor.dev/shares-node" "operator" "DoesNotExist" }}
{{- $_ := set .labelSelector "matchExpressions" (append (.labelSelector.matchExpressions | default list) $exemption) }}
{{- end }}
{{- else }}
{{- $_ := set $labels "podtailor.dev/shares-node" "true" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: podtailor
  namespace: {{ .Release.Namespace }}
  labels: {{- include "podtailor.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  strategy:
    type: RollingUpdate
    {{- if or .Values.hostNetwork $repels }}
    # The pods exclude each other, so a new one may fit only where an old one has left.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- else }}
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}
    {{- end }}
  template:
    metadata:
      labels: {{- toYaml $labels | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: podtailor
      terminationGracePeriodSeconds: 30
      {{- include "podtailor.podSettings" . | nindent 6 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- with $affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range . }}
        {{- $own := dict "labelSelector" (dict "matchLabels" $selector) }}
        - {{ ternary . (merge $own .) (hasKey . "labelSelector") | toYaml | nindent 10 | trim }}
        {{- end }}
      {{- end }}
      containers:
        - name: podtailor
          {{- include "podtailor.containerSettings" . | nindent 10 }}
          args:
            - run
            - --webhook-port={{ .Values.ports.webhook }}
            - --metrics-port={{ .Values.ports.metrics }}
            - --log-format={{ .Values.log.format }}
            - --concurrency={{ .Values.concurrency }}
            {{- if .Values.tls.existingSecret }}
            - --tls-existing-secret={{ .Values.tls.existingSecret }}
            {{- else }}
            - --certificate-lifetime={{ .Values.tls.lifetime }}
            {{- end }}
            {{- with .Values.excludeNamespaces }}
            - --exclude-namespaces={{ join "," . }}
            {{- end }}
            {{- if not (dig "teamPolicies" "enabled" true .Values.AsMap) }}
            - --no-team-policies
            {{- end }}
            {{- if dig "restarts" "enabled" false .Values.AsMap }}
            - --restarts
            {{- end }}
            {{- if dig "healing" "enabled" true .Values.AsMap }}
            - --healing
            {{- end }}
            {{- if not (dig "copies" "configMaps" true .Values.AsMap) }}
            - --no-config-map-copies
            {{- end }}
            {{- with dig "copies" "secrets" list .Values.AsMap }}
            - --copy-secrets={{ join "," . }}
            {{- end }}
            - --dependency-kinds={{ include "podtailor.dependencyKinds" . }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            # The allocator gives freed memory back at once, so that the peaks of its threads do not add up.
            - name: MIMALLOC_PURGE_DELAY
              value: "0"
            {{- with .Values.log.level }}
            - name: RUST_LOG
              value: {{ quote . }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: webhook, containerPort: {{ .Values.ports.webhook }}, protocol: TCP}
            - {name: metrics, containerPort: {{ .Values.ports.metrics }}, protocol: TCP}
          # A hung replica leaves the Service within 10 s, after which calls to it fail at once.
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
