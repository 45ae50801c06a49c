# A valid value, and not the default, for each field of a pod spec and of a container. A field that a newer Kubernetes
# adds fails the test until it is here.
PodSpec:
  activeDeadlineSeconds: 60
  affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: Exists}]}]}}}
  automountServiceAccountToken: true
  containers: [{name: logs, image: logs}]
  dnsConfig: {searches: [corp.example], options: [{name: ndots, value: "2"}]}
  dnsPolicy: Default
  enableServiceLinks: false
  ephemeralContainers: [{name: debug, image: debug}]
  evictionResponders: [{name: example.com/drain, priority: 1000}]
  hostAliases: [{ip: 192.0.2.7, hostnames: [gems.example]}]
  hostIPC: true
  hostNetwork: true
  hostPID: true
  hostUsers: false
  hostname: worker
  hostnameOverride: worker.example
  imagePullSecrets: [{name: registry}]
  initContainers: [{name: warm, image: warm}, {name: proxy, image: proxy, restartPolicy: Always}]
  nodeName: elsewhere
  nodeSelector: {disk: ssd}
  os: {name: linux}
  overhead: {cpu: 50m}
  preemptionPolicy: Never
  priority: 0
  priorityClassName: batch
  readinessGates: [{conditionType: example.com/registered}]
  resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}]
  resources: {limits: {cpu: "2"}}
  restartPolicy: Never
  runtimeClassName: sandbox
  schedulerName: packer
  schedulingGates: [{name: example.com/quota}]
  schedulingGroup: {podGroupName: gang}
  securityContext: {runAsUser: 0, runAsNonRoot: false, supplementalGroups: [44], seccompProfile: {type: RuntimeDefault}}
  serviceAccount: worker
  serviceAccountName: worker
  setHostnameAsFQDN: true
  shareProcessNamespace: true
  subdomain: pool
  terminationGracePeriodSeconds: 0
  tolerations: [{operator: Exists}]
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {}}]
  volumes: [{name: scratch, emptyDir: {}}]
Container:
  args: [--host, "", --quiet]
  command: [rackup]
  env: [{name: MODE, value: live}, {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
  envFrom: [{secretRef: {name: keys}}]
  image: ruby:patched
  imagePullPolicy: Always
  lifecycle: {preStop: {sleep: {seconds: 5}}}
  livenessProbe: {httpGet: {path: /up, port: 9000}}
  name: main
  ports: [{name: dns, containerPort: 53, protocol: UDP}, {containerPort: 53}]
  readinessProbe: {exec: {command: [ready]}}
  resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]
  resources: {requests: {cpu: 100m}, limits: {cpu: "1"}}
  restartPolicy: Always
  restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]
  securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  startupProbe: {grpc: {port: 9000}}
  stdin: true
  stdinOnce: true
  terminationMessagePath: /tmp/last-words
  terminationMessagePolicy: FallbackToLogsOnError
  tty: true
  volumeDevices: [{name: disk, devicePath: /dev/data}]
  volumeMounts: [{name: disk, mountPath: /data, subPath: ruby}]
  workingDir: /srv
# What no Deployment can have.
never: [PodSpec.activeDeadlineSeconds, PodSpec.ephemeralContainers, PodSpec.restartPolicy]
# What is behind a feature gate that is off in at least one supported version.
gated:
  - PodSpec.evictionResponders
  - PodSpec.hostUsers
  - PodSpec.hostnameOverride
  - PodSpec.resourceClaims
  - PodSpec.schedulingGroup
  - Container.resizePolicy
  - Container.restartPolicy
  - Container.restartPolicyRules
