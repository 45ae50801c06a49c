image:
  # A packaged chart names its release's image. From a checkout, build one with `make image`, and name it here.
  repository: podtailor
  # Empty is the chart's appVersion.
  tag: ""
  # Such as sha256:…; it takes the tag's place.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Every replica answers admission requests, and one reconciles.
replicas: 2

# Namespaces that no policy reaches, besides kube-system, kube-node-lease and podtailor's own.
excludeNamespaces: []

# For clusters whose API server cannot reach pod addresses. Both ports must then be changed to ones free on the nodes.
hostNetwork: false
ports:
  # Private GKE clusters let the API server reach 10250.
  webhook: 10250
  # /metrics, /healthz and /readyz.
  metrics: 8080

tls:
  # A Secret with tls.crt, tls.key and ca.crt for podtailor.<namespace>.svc, as cert-manager writes it.
  # Empty lets the operator make and rotate its own.
  existingSecret: ""
  # Of the certificates that the operator makes.
  lifetime: 8760h

log:
  # json or text.
  format: json
  # A RUST_LOG filter. Empty is the operator's default.
  level: ""

# How many resources of a kind are reconciled at once.
concurrency: 16
extraArgs: []
extraEnv: []

# Helm would merge a default map with yours, so these two take their defaults only while they are not set.
# What you give replaces the default whole, and `{}` leaves the field empty.
#
# resources:
#   requests: {cpu: 50m, memory: 64Mi}
#   limits: {memory: 512Mi}
# nodeSelector:
#   kubernetes.io/os: linux

affinity: {}
# Kubernetes would leave a replica on a lost node for five minutes, during which pods could miss their policies.
tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
# Spread by preference only, so that one node can hold every replica.
# An entry with no labelSelector selects podtailor's pods. Counting the old pods of an upgrade too could put all the
# new ones on one node. Add an entry for zones only if every node has that label: the scheduler applies none of these
# preferences to a node that lacks the label of one.
topologySpreadConstraints:
  - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [pod-template-hash]}
priorityClassName: ""
podLabels: {}
podAnnotations: {}

podDisruptionBudget:
  # Lets one replica go at a time, also the only one.
  enabled: true

crds:
  # Install and upgrade the CRDs with the chart.
  enabled: true
  # Leave them at uninstall. Deleting a CRD deletes its resources, and their Deployments with them.
  keep: true

cleanupHook:
  # After `helm uninstall`, a Job deletes podtailor's webhook configurations.
  enabled: true

copies:
  # Lets policies copy ConfigMaps, which gives the operator the right to write them in every namespace.
  configMaps: true
  # The names of the Secrets that policies may copy. The operator can read and write Secrets of these names in every
  # namespace, and no others.
  secrets: []

healing:
  # Lets the operator delete a pod that is held up and has a revision of a policy that new pods do not get.
  enabled: true

restarts:
  # Lets the operator restart workloads for a policy's spec.rollout.restart.
  enabled: false

teamPolicies:
  # Teams may keep NamespacedPodDefaults: the view, edit and admin roles gain the rights, and the operator serves them.
  enabled: true

policies:
  # Binds the ClusterRole podtailor-reader to every authenticated user, so that teams can read the cluster's policies.
  readableByAll: false

environments:
  # What dependsOn may name besides Deployments, StatefulSets, DaemonSets and Jobs, as `kubectl api-resources -o name`
  # lists it. The operator gains the right to read these, and an Environment's status quotes theirs.
  dependencyKinds: [persistentvolumeclaims, services]
  admissionPolicy:
    # An overlay, a service or a disruptionBudget takes the right to create Deployments, Services or budgets.
    enabled: true
  aggregatedRoles:
    # The view, edit and admin roles gain the matching rights on Environments.
    enabled: true

# Both need the Prometheus Operator's CRDs.
monitoring:
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  rules:
    enabled: false
    labels: {}
