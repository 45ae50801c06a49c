# What the property tests make pods and policies from. The values are few, so that they clash often.
# A list holds alternatives. `some` makes a list from a few of its slots, and a slot can be a list of alternatives.
# `$NAMESPACE` also names a service account, a PriorityClass and a RuntimeClass that exist.
metadata:
  labels: {team: [red, blue, ""], tier: [web]}
  annotations:
    note: [one, two, ""]
    kubectl.kubernetes.io/default-container: [helper, logs, absent]
    primary_container_name: [helper]
    container.apparmor.security.beta.kubernetes.io/app: [runtime/default, unconfined]
    container.apparmor.security.beta.kubernetes.io/helper: [localhost/strict]
    container.seccomp.security.alpha.kubernetes.io/app: [runtime/default, unconfined]
    seccomp.security.alpha.kubernetes.io/pod: [runtime/default, unconfined]

# A policy may not set these.
podOnly:
  nodeName: [node]
  restartPolicy: [Never, OnFailure, Always]

spec:
  activeDeadlineSeconds: [60, 3600]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          some:
            - [{matchExpressions: [{key: pool, operator: In, values: [a]}]}, {matchExpressions: [{key: pool, operator: NotIn, values: [a]}]}]
            - {matchExpressions: [{key: zone, operator: Exists}, {key: disk, operator: In, values: [ssd]}]}
            - {matchFields: [{key: metadata.name, operator: In, values: [node]}]}
      preferredDuringSchedulingIgnoredDuringExecution:
        some:
          - {weight: 1, preference: {matchExpressions: [{key: spot, operator: Exists}]}}
          - {weight: 9, preference: {matchExpressions: [{key: pool, operator: In, values: [b]}]}}
    podAffinity: &terms
      requiredDuringSchedulingIgnoredDuringExecution:
        some:
          - {topologyKey: zone, labelSelector: {matchLabels: {app: cache}}}
          - {topologyKey: rack, labelSelector: {}, namespaceSelector: {}}
          - {topologyKey: host, labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [team]}
          - {topologyKey: row, labelSelector: {matchExpressions: [{key: team, operator: Exists}]}, matchLabelKeys: [team]}
      preferredDuringSchedulingIgnoredDuringExecution:
        some:
          - {weight: 5, podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, mismatchLabelKeys: [tier]}}
    podAntiAffinity: *terms
  automountServiceAccountToken: [true, false]
  dnsConfig:
    nameservers: {some: [192.0.2.1, 192.0.2.2, 192.0.2.3, 192.0.2.4, 192.0.2.5]}
    searches: {some: [a.example, b.example]}
    options: {some: [[{name: ndots, value: "1"}, {name: ndots, value: "2"}], {name: edns0}]}
  dnsPolicy: [ClusterFirst, Default, None, ClusterFirstWithHostNet]
  enableServiceLinks: [true, false]
  evictionResponders:
    some: [[{name: example.com/one, priority: 1000}, {name: example.com/one, priority: 2000}], {name: example.com/two, priority: 1000}]
  hostAliases: {some: [[{ip: 192.0.2.1, hostnames: [a]}, {ip: 192.0.2.1, hostnames: [b, a]}], {ip: 192.0.2.2, hostnames: [c]}]}
  hostIPC: [true, false]
  hostNetwork: [true, true, false]
  hostPID: [true, false]
  hostUsers: [true, false, false]
  hostname: [one, two]
  hostnameOverride: [other.example]
  imagePullSecrets: {some: [{name: one}, {name: two}]}
  nodeSelector: {pool: [a, b, ""], zone: [north]}
  os: [{name: linux}, {name: windows}]
  priorityClassName: [$NAMESPACE]
  readinessGates: {some: [{conditionType: example.com/one}, {conditionType: example.com/two}]}
  resourceClaims: {some: [[{name: gpu, resourceClaimName: one}, {name: gpu, resourceClaimTemplateName: two}]]}
  resources:
    requests: {cpu: [200m, "2"], memory: [256Mi, 2Gi]}
    limits: {cpu: [500m, "4"], memory: [512Mi, 4Gi], hugepages-2Mi: [4Mi]}
  runtimeClassName: [$NAMESPACE]
  schedulerName: [default-scheduler, custom]
  schedulingGates: {some: [{name: example.com/one}, {name: example.com/two}]}
  schedulingGroup: [{podGroupName: one}, {podGroupName: two}]
  securityContext:
    appArmorProfile: &profiles [{type: RuntimeDefault}, {type: Unconfined}, {type: Localhost, localhostProfile: strict}]
    fsGroup: [0, 2000]
    fsGroupChangePolicy: [OnRootMismatch]
    runAsGroup: [0, 3000]
    runAsNonRoot: [true, false]
    runAsUser: [0, 1000]
    seLinuxChangePolicy: [Recursive]
    seLinuxOptions: {level: ["s0:c1", "s0:c2"]}
    seccompProfile: *profiles
    supplementalGroups: {some: [0, 4000]}
    supplementalGroupsPolicy: [Strict]
    sysctls:
      some:
        - [{name: net.core.somaxconn, value: "1024"}, {name: net/core/somaxconn, value: "64"}]
        - {name: kernel.shm_rmid_forced, value: "1"}
        - [{name: vm.swappiness, value: "1"}, {name: net.ipv4.tcp_keepalive_time, value: "60"}, {name: net.ipv4.tcp_rmem, value: "4096 8192 16384"}]
    windowsOptions: &windows [{hostProcess: true}, {hostProcess: false}, {runAsUserName: guest}]
  serviceAccount: [$NAMESPACE]
  serviceAccountName: [default, $NAMESPACE]
  setHostnameAsFQDN: [true, false]
  shareProcessNamespace: [true, false]
  subdomain: [one, two]
  terminationGracePeriodSeconds: [0, 5, 30, 120]
  tolerations:
    some:
      - [{key: gpu, operator: Exists}, {key: gpu, value: "yes", effect: NoSchedule}]
      - - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
        - {key: node.kubernetes.io/unreachable, operator: Exists}
        - {operator: Exists}
  topologySpreadConstraints:
    some:
      - - {topologyKey: zone, whenUnsatisfiable: DoNotSchedule, maxSkew: 1, labelSelector: {}}
        - {topologyKey: zone, whenUnsatisfiable: DoNotSchedule, maxSkew: 2, minDomains: 2}
      - {topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, maxSkew: 1, labelSelector: {}, matchLabelKeys: [team]}
      - {topologyKey: rack, whenUnsatisfiable: ScheduleAnyway, maxSkew: 1, labelSelector: {}, matchLabelKeys: [tier, tier]}
  volumes:
    some:
      - [{name: data, emptyDir: {}}, {name: data, persistentVolumeClaim: {claimName: data}}, {name: data, hostPath: {path: /data}}]
      - [{name: config, configMap: {name: one}}, {name: config, secret: {secretName: two}}, {name: config, nfs: {server: localhost, path: /}}]
      - - {name: disk, persistentVolumeClaim: {claimName: pod-scratch}}
        - {name: disk, persistentVolumeClaim: {claimName: disk}}
      - name: scratch
        ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}}

# Each of these is a list of alternatives.
namespace:
  level: [privileged, baseline, baseline, restricted, restricted, restricted]
  version: [latest, v1.7, v1.18, v1.21, v1.22, v1.24, v1.25, v1.29, v1.31, v1.33, v1.34, v1.35]
  # A LimitRange's entries. The bounds for a container give defaults too.
  container:
    - {default: {memory: 200Mi}}
    - {default: {cpu: 500m, memory: 512Mi}, defaultRequest: {cpu: 150m, memory: 64Mi}}
    - {defaultRequest: {cpu: 50m}, min: {memory: 100Mi}}
    - {max: {cpu: "3"}, defaultRequest: {cpu: 100m}, default: {ephemeral-storage: 512Mi}}
    - {maxLimitRequestRatio: {cpu: "3"}}
    - {maxLimitRequestRatio: {cpu: 2500m, memory: "2"}, default: {memory: 512Mi}, defaultRequest: {memory: 256Mi}}
  pod:
    - {max: {cpu: "1", memory: 1Gi}}
    - {max: {memory: 3Gi}, min: {cpu: 100m}}
    - {min: {memory: 200Mi}}
    - {maxLimitRequestRatio: {cpu: "3"}}
  # Whether a quota has room is not judged, so these have plenty.
  hard: [{limits.cpu: 1k}, {limits.memory: 1Pi, cpu: 1k}, {requests.memory: 1Pi}, {limits.cpu: 1k, limits.memory: 1Pi, pods: 1k}]
  scope:
    - {scopes: [Terminating]}
    - {scopes: [NotTerminating]}
    - {scopes: [NotBestEffort]}
    - {scopes: [NotBestEffort, NotTerminating]}
    - {scopes: [CrossNamespacePodAffinity]}
    - {scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [$NAMESPACE]}]}}
    - {scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [$NAMESPACE]}]}}
    - {scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: Exists}]}}
    - {scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: DoesNotExist}]}}

initOnly:
  restartPolicy: [Always]

container:
  args: [[-v], [-q, -q]]
  command: [[sh], [wrap, it]]
  env:
    some:
      - [{name: A, value: one}, {name: A, value: $(B)}, {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
      - [{name: B, value: two}, {name: B, value: $(C)}, {name: B}, {name: B, value: /data/file}]
      - [{name: C, valueFrom: {secretKeyRef: {name: one, key: c}}}, {name: C, value: $(A)}]
  envFrom: {some: [{configMapRef: {name: one}}, {secretRef: {name: two}, prefix: X_}]}
  imagePullPolicy: [Always, IfNotPresent, Never]
  lifecycle:
    postStart: [{exec: {command: [warm]}}, {sleep: {seconds: 10}}]
    preStop: [{httpGet: {port: 80}}, {sleep: {seconds: 10}}, {sleep: {seconds: 60}}]
    stopSignal: [SIGTERM, SIGUSR1]
  livenessProbe: &probes [{exec: {command: [ok]}}, {tcpSocket: {port: 80}, periodSeconds: 5}, {grpc: {port: 81}}, {tcpSocket: {port: 80, host: localhost}}]
  ports:
    some:
      - [{containerPort: 80}, {containerPort: 80, name: http}, {containerPort: 80, hostPort: 8080}]
      - [{containerPort: 81, name: http}, {containerPort: 8080, hostPort: 8080}, {containerPort: 80, protocol: UDP}]
  readinessProbe: *probes
  resizePolicy: {some: [[{resourceName: cpu, restartPolicy: NotRequired}, {resourceName: cpu, restartPolicy: RestartContainer}]]}
  resources:
    claims: {some: [{name: gpu}]}
    requests: {cpu: [100m, "1", "0.0666"], memory: [128Mi, 1Gi], ephemeral-storage: [1Gi]}
    limits: {cpu: [250m, "3"], memory: [256Mi, 3Gi], example.com/gpu: ["1", "2"], hugepages-2Mi: [2Mi, 8Mi]}
  restartPolicyRules: [[{action: Restart, exitCodes: {operator: In, values: [42]}}]]
  securityContext:
    allowPrivilegeEscalation: [true, false, false]
    appArmorProfile: *profiles
    capabilities:
      add: {some: [[NET_RAW, CHOWN], [CAP_SYS_ADMIN, NET_BIND_SERVICE]]}
      drop: {some: [NET_RAW, ALL]}
    privileged: [true, true, false]
    procMount: [Default, Unmasked]
    readOnlyRootFilesystem: [true, false]
    runAsGroup: [0, 3000]
    runAsNonRoot: [true, false]
    runAsUser: [0, 1000]
    seLinuxOptions: {type: [spc_t, container_t, container_engine_t]}
    seccompProfile: *profiles
    windowsOptions: *windows
  startupProbe: *probes
  stdin: [true, false]
  stdinOnce: [true, false]
  terminationMessagePath: [/dev/termination-log, /tmp/result]
  terminationMessagePolicy: [File, FallbackToLogsOnError]
  tty: [true, false]
  volumeDevices: {some: [[{name: disk, devicePath: /dev/disk}, {name: disk, devicePath: /data}], {name: data, devicePath: /dev/data}]}
  volumeMounts:
    some:
      - [{name: data, mountPath: /data}, {name: config, mountPath: /data/}, {name: scratch, mountPath: //data/.},
         {name: data, mountPath: /data, mountPropagation: Bidirectional}]
      - [{name: config, mountPath: /etc/app, readOnly: true}, {name: disk, mountPath: /disk}, {name: scratch, mountPath: /tmp}]
      - [{name: config, mountPath: /etc/app/ca, subPath: ca}, {name: data, mountPath: /var/run, readOnly: true},
         {name: scratch, mountPath: /data/lib}]
  workingDir: [/one, /two]

# What policies read of a pod. No policy here changes it, so a second run sees the same.
podMetadata:
  annotations:
    example.org/value:
      [a, "1", 64Mi, "0.5", "-1", "0", "1e999999999", 9Ei, " 1", "", "Not A Name", "$(VALUE)", "$$(", "a\nb", "a\0b", "\u202e\u00e9",
       "a.example.com.", "../..", "\"}]", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"]
    # The API server refuses a class or an account that does not exist, so the only name here is one that does.
    example.org/class: [$NAMESPACE, "Not A Name", "-", "a/b"]
  ownerReferences:
    some:
      - - {apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f7c, uid: "1", controller: true}
        - {apiVersion: apps/v1, kind: StatefulSet, name: db, uid: "1", controller: true}
        - {apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: "1", controller: true}
        - {apiVersion: batch/v1, kind: Job, name: report-29000000, uid: "1", controller: true}
variables:
  - {name: VALUE, from: [{podAnnotation: example.org/value}]}
  - {name: CLASS, from: [{podAnnotation: example.org/class}]}
  - {name: WHO, from: [{namespaceLabel: absent}, {field: Workload}]}
  - {name: CONTAINER, from: [{field: ContainerName}]}
  - {name: SHARE, from: [{containerLimit: ephemeral-storage}], percent: 30, min: 1, max: 2G, default: "7", format: Integer}
  - {name: WANTED, from: [{podAnnotation: example.org/absent}, {field: Namespace}], matches: ["?*"]}
withVariables:
  - spec: {containers: [{name: default, env: [{name: A, value: "$(A) more"}, {name: SHARED, value: "$(SHARED),$(SHARE)"}]}]}
  - spec: {containers: [{name: default, env: [{name: A, value: "first:$(A):$(C)"}, {name: C, value: "$(C)-glued"}]}]}
  - spec: {containers: [{name: primary, env: [{name: B, value: "$(B),$(WANTED)"}, {name: PATH, value: "/tools:$(PATH)"}]}]}
  - spec: {containers: [{name: app, env: [{name: C, value: "$(A);$(C)"}, {name: X_KEY, value: "$(X_KEY) more"}]}]}
  - spec: {initContainers: [{name: default-init, env: [{name: C, value: "$(C) more"}]}]}
  - spec:
      volumes: [{name: data, emptyDir: {}}]
      initContainers: [{name: setup, image: agent, command: [cp], volumeMounts: [{name: data, mountPath: /data}]}]
      containers: [{name: default, env: [{name: A, value: "$(A) -agent:/data/agent"}], volumeMounts: [{name: data, mountPath: /data}]}]
  - spec:
      volumes: [{name: data, emptyDir: {}}]
      initContainers: [{name: fetch, image: "$(CLASS)", command: [cp], volumeMounts: [{name: data, mountPath: /data}]}]
      containers:
        - name: primary
          env: [{name: AGENT_HOME, value: /data}, {name: C, value: "$(C) -agent:$(AGENT_HOME)/lib/$(WHO)"}]
          volumeMounts: [{name: data, mountPath: /data}]
  - spec:
      volumes: [{name: config, configMap: {name: agent}}]
      containers: [{name: primary, env: [{name: B, value: "$(B),/etc/app/file"}], volumeMounts: [{name: config, mountPath: /etc/app}]}]
  - spec: {volumes: [{name: "*", emptyDir: {sizeLimit: 1Gi, medium: Memory}}]}
  - spec: {volumes: [{name: "*", secret: {defaultMode: 256, optional: true}}]}
  - spec: {volumes: [{name: "*", persistentVolumeClaim: {readOnly: true}}]}
  - metadata: {labels: {filled: $(VALUE), who: $(WHO)}, annotations: {example.com/filled: "$(VALUE) of $(WHO)"}}
  - spec: {nodeSelector: {pool: $(VALUE)}, tolerations: [{key: filled, value: $(VALUE)}]}
  - spec: {dnsConfig: {searches: [$(VALUE)]}, schedulerName: $(VALUE), imagePullSecrets: [{name: $(VALUE)}]}
  - spec: {priorityClassName: $(CLASS), serviceAccountName: $(CLASS)}
  - spec: {runtimeClassName: $(CLASS)}
  - spec: {resources: {limits: {memory: $(VALUE)}}}
  - spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: cores, operator: Gt, values: [$(VALUE)]}]}]
  - spec:
      topologySpreadConstraints:
        - {topologyKey: filled, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {a: $(VALUE)}}}
  - spec:
      volumes: [{name: filled, secret: {secretName: $(VALUE)}}]
      containers: [{name: default, volumeMounts: [{name: filled, mountPath: /filled}]}]
  - spec: {containers: [{name: default, env: [{name: FILLED, value: "$(CONTAINER)=$(VALUE)"}], envFrom: [{secretRef: {name: $(VALUE)}}]}]}
  - spec: {containers: [{name: default, resources: {requests: {cpu: $(VALUE)}}}]}
  - spec: {containers: [{name: primary, resources: {limits: {memory: $(VALUE), example.com/filled: $(VALUE)}}}]}
  - spec: {containers: [{name: primary, resources: {limits: {cpu: "1", hugepages-2Mi: $(VALUE)}}}]}
  - spec: {containers: [{name: filled, image: "example.com/$(VALUE)"}]}
images:
  - {from: docker.io, to: mirror.example.com/hub}
  - {from: docker.io/library/one, to: "localhost:5000"}
  - {from: index.docker.io/library/two, to: docker.io/other/two}
  - {from: "*", to: cache.example.com}
  - {from: docker.io/library, to: hosts.example.com, keepHost: true}
  - {from: example.com, to: example.com}
remove:
  [affinity, affinity.nodeAffinity, "annotations[*kubernetes.io*]", automountServiceAccountToken, dnsConfig, dnsConfig.nameservers,
   dnsPolicy, hostAliases, hostNetwork, hostUsers, hostname, imagePullSecrets, "labels[team]", nodeSelector, os, priorityClassName,
   resourceClaims, resources, resources.limits, resources.requests, runtimeClassName, schedulingGates, securityContext,
   serviceAccountName, terminationGracePeriodSeconds, tolerations, "tolerations[*].tolerationSeconds", topologySpreadConstraints,
   volumes, "volumes[*].emptyDir.medium", "containers[default].command", "containers[default].env", "containers[*].env[A]",
   "containers[default].envFrom", "containers[default].lifecycle",
   "containers[default].ports", "containers[default].ports[*].hostPort", "containers[default].resources",
   "containers[default].resources.limits", "containers[default].resources.limits[cpu]", "containers[default].resources.requests",
   "containers[primary].resources.limits[memory]", "containers[default].securityContext", "containers[*].securityContext.privileged",
   "containers[default].volumeMounts", "containers[default].volumeMounts[*].readOnly", "containers[app].volumeMounts[*].subPath",
   "containers[default].livenessProbe.timeoutSeconds", "initContainers[default-init].resources.limits",
   "initContainers[default-init].securityContext", "initContainers[primary-init].volumeMounts"]
