# A row's pod passes `restricted` and has every amount, until `app` changes its container or `pod` the whole.
# `level`, `version`, `quota` and `limits` describe its namespace, and `minor` is the cluster's version of Kubernetes.
# `skipped` has every skipped path with its reason, and a warning holds what `says` has.
parts:
  - &confined {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  - &bare {template: {spec: {containers: [{name: logs, image: logs}]}}}
  - &confined-sidecar {template: {spec: {containers: [{name: logs, image: logs, securityContext: *confined}]}}}
  - &host-path {template: {spec: {volumes: [{name: node, hostPath: {path: /var/log}}]}}}
  - &no-cpu-limit {remove: ["containers[default].resources.limits[cpu]"]}
  - &mirror {images: [{from: docker.io, to: mirror.example.com}]}
  - &probe-host {template: {spec: {containers: [{name: default, livenessProbe: {tcpSocket: {port: 80, host: localhost}}}]}}}
  - &buffers {template: {spec: {securityContext: {sysctls: [{name: net.ipv4.tcp_rmem, value: "1 2 3"}]}}}}
  - &root {override: {spec: {securityContext: {runAsNonRoot: false}}}}
  - &on-limits {hard: {limits.cpu: 8}}
rows:
  - {name: a container that lacks fields goes whole, level: restricted, policies: [*bare],
     skipped: {"containers[logs]": PodSecurity}, says: "allowPrivilegeEscalation: false; it requires securityContext.capabilities.drop"}
  - {name: baseline asks for no fields, level: baseline, policies: [*bare], skipped: {}}
  - {name: a malformed level is restricted, level: strict, policies: [*bare], skipped: {"containers[logs]": PodSecurity}}
  - {name: an old version asks for less, level: restricted, version: v1.7, policies: [*bare], skipped: {}}
  - {name: a Windows pod is spared, level: restricted, policies: [*bare], skipped: {},
     app: {securityContext: null}, pod: {spec: {os: {name: windows}, securityContext: {seccompProfile: null}}}}
  - {name: an exemption is not removed, level: restricted, policies: [{remove: [os]}], skipped: {os: PodSecurity},
     app: {securityContext: null}, pod: {spec: {os: {name: windows}, securityContext: {seccompProfile: null}}}}
  - name: another policy's field goes, and the container stays
    level: restricted
    policies: [*confined-sidecar, {template: {spec: {containers: [{name: default, securityContext: {capabilities: {add: [CHOWN]}}}]}}}]
    skipped: {"containers[app].securityContext.capabilities.add[CHOWN]": PodSecurity, "containers[logs].securityContext.capabilities.add[CHOWN]": PodSecurity}
  - name: a removal that the level needs goes, and the container stays
    level: restricted
    policies: [*confined-sidecar, {remove: [securityContext.runAsNonRoot]}]
    skipped: {securityContext.runAsNonRoot: PodSecurity}
  - name: a removal that a template makes up for stays
    level: restricted
    policies: [{remove: [securityContext.seccompProfile]}, {template: {spec: {containers: [{name: default, securityContext: {seccompProfile: {type: RuntimeDefault}}}]}}}]
    skipped: {}
  - name: a pod that passes only with a policy is protected too
    level: restricted
    app: {securityContext: null}
    policies: [*host-path, {template: {spec: {containers: [{name: default, securityContext: *confined}]}}}]
    skipped: {"volumes[node]": PodSecurity}
  - {name: a pod that fails in an untouched field gets everything, level: baseline, app: {securityContext: {allowPrivilegeEscalation: null, privileged: true}},
     policies: [*host-path], skipped: {}}
  - {name: such a pod still meets its quota, level: baseline, quota: *on-limits, pod: {spec: {hostPID: true}},
     policies: [*host-path, *no-cpu-limit], skipped: {"containers[app].resources.limits[cpu]": Quota}}
  - {name: a probe's host is forbidden from 1.34, level: baseline, policies: [*probe-host], skipped: {"containers[app].livenessProbe": PodSecurity}}
  - {name: latest is the cluster's version, level: baseline, minor: 33, policies: [*probe-host], skipped: {}}
  - {name: a sysctl is safe from 1.32, level: baseline, version: v1.32, policies: [*buffers], skipped: {}}
  - {name: a pin beyond the cluster means the cluster's, level: baseline, version: v1.32, minor: 31, policies: [*buffers],
     skipped: {"securityContext.sysctls[net.ipv4.tcp_rmem]": PodSecurity}}
  - {name: root in a user namespace is allowed from 1.35, level: restricted, pod: {spec: {hostUsers: false}}, policies: [*root], skipped: {}}
  - {name: and not before, level: restricted, version: v1.34, pod: {spec: {hostUsers: false}}, policies: [*root],
     skipped: {securityContext.runAsNonRoot: PodSecurity}}
  - name: annotations and host ports count
    level: baseline
    policies:
      - template:
          metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/app: unconfined}}
          spec: {hostIPC: true, containers: [{name: app, ports: [{containerPort: 80, hostPort: 80}]}]}
    skipped: {"annotations[container.apparmor.security.beta.kubernetes.io/app]": PodSecurity, hostIPC: PodSecurity, "containers[app].ports[80/TCP]": PodSecurity}

  - name: a volume takes its mounts and the variables that name their paths, but not another policy's container
    level: baseline
    policies:
      - *bare
      - template:
          spec:
            volumes: [{name: stats, hostPath: {path: /run/stats}}]
            containers:
              - {name: default, volumeMounts: [{name: stats, mountPath: /stats/}]}
              - name: app
                env:
                  - {name: SOCKET, value: "unix:///stats/agent.sock"}
                  - {name: OPTIONS, value: "-v --dir=/stats"}
                  - {name: LONGER, value: /statsd/a}
                  - {name: BELOW, value: /var/stats}
                  - {name: HOST, value: "http://stats/a"}
    skipped:
      "volumes[stats]": PodSecurity
      "containers[app].volumeMounts[/stats]": PodSecurity
      "containers[logs].volumeMounts[/stats]": PodSecurity
      "containers[app].env[SOCKET]": PodSecurity
      "containers[app].env[OPTIONS]": PodSecurity
  - name: a container takes its policy's injection, and then the containers that needed its volume
    quota: *on-limits
    says: it goes with the container fetch
    policies:
      - template:
          spec:
            subdomain: stays
            readinessGates: [{conditionType: example.com/traced}]
            volumes: [{name: agent, emptyDir: {}}]
            initContainers: [{name: fetch, image: agent}]
            containers: [{name: app, env: [{name: AGENT, value: "on"}], volumeMounts: [{name: agent, mountPath: /agent}]}]
      - template: {spec: {containers: [{name: reader, image: reader, resources: {limits: {cpu: 1}}, volumeMounts: [{name: agent, mountPath: /in}]}]}}
    skipped:
      "initContainers[fetch]": Quota
      "volumes[agent]": Quota
      "readinessGates[example.com/traced]": Quota
      "containers[app].env[AGENT]": Quota
      "containers[app].volumeMounts[/agent]": Quota
      "containers[reader]": Quota
  - name: the pod's own volume stays, with a policy's mount
    level: baseline
    pod: {spec: {volumes: [{name: node, emptyDir: {}}]}}
    policies: [{override: {spec: {volumes: [{name: node, hostPath: {path: /a}}], containers: [{name: app, volumeMounts: [{name: node, mountPath: /a}]}]}}}]
    skipped: {"volumes[node]": PodSecurity}
  - name: a mandatory policy keeps everything
    level: restricted
    quota: *on-limits
    app: {imagePullPolicy: Never}
    policies: [{<<: [*bare, *mirror, *no-cpu-limit], allowOptOut: false, webhook: {failurePolicy: Fail}}]
    skipped: {}

  - name: a removal goes, and the container that it reached stays
    quota: *on-limits
    policies: [*no-cpu-limit, {template: {spec: {containers: [{name: logs, image: logs, resources: {limits: {cpu: 1}}}]}}}]
    skipped: {"containers[app].resources.limits[cpu]": Quota, "containers[logs].resources.limits[cpu]": Quota}
    says: the ResourceQuota budget requires resources.limits.cpu
  - {name: a default counts, quota: *on-limits, limits: [{type: Container, default: {cpu: 1}}], policies: [*bare], skipped: {}}
  - {name: a pod's own resources count, quota: *on-limits, pod: {spec: {resources: {limits: {cpu: 1}}}}, policies: [*bare], skipped: {}}
  - {name: but not before 1.34, minor: 33, quota: *on-limits, pod: {spec: {resources: {limits: {cpu: 1}}}}, policies: [*bare],
     skipped: {"containers[logs]": Quota}}
  - {name: a quota for other pods does not, quota: {<<: *on-limits, scopes: [Terminating]}, policies: [*bare], skipped: {}}
  - {name: a pod is not moved into a scope that would refuse it, quota: {<<: *on-limits, scopes: [Terminating]}, app: {resources: null},
     policies: [{template: {spec: {activeDeadlineSeconds: 60}}}], skipped: {activeDeadlineSeconds: Quota}}
  - name: nor by its class
    quota: {<<: *on-limits, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}}
    app: {resources: null}
    policies: [{template: {spec: {priorityClassName: high}}}]
    skipped: {priorityClassName: Quota}
  - name: nor by a sidecar's amounts
    quota: {<<: *on-limits, scopes: [NotBestEffort]}
    app: {resources: null}
    policies: [{template: {spec: {containers: [{name: logs, image: logs, resources: {limits: {cpu: 1}}}]}}}]
    skipped: {"containers[logs]": Quota}

  - {name: a removal leaves a default beyond the ratio, limits: [{type: Container, default: {cpu: 1}, maxLimitRequestRatio: {cpu: 4}}],
     policies: [*no-cpu-limit], skipped: {"containers[app].resources.limits[cpu]": ResourceClash}, says: at most 4 times its request}
  - {name: a ratio needs amounts, limits: [{type: Container, maxLimitRequestRatio: {cpu: 4}}], policies: [*bare], skipped: {"containers[logs]": ResourceClash}}
  - name: a limit does not stand in for a skipped request
    limits: [{type: Container, default: {cpu: 200m}, maxLimitRequestRatio: {cpu: 4}}]
    policies: [{template: {spec: {containers: [{name: logs, image: logs, resources: {requests: {cpu: 50m}, limits: {cpu: 4}}}]}}}]
    skipped: {"containers[logs].resources.requests[cpu]": ResourceClash, "containers[logs].resources.limits[cpu]": ResourceClash}
    says: the limit would become the request
  - name: a container that a ratio refuses takes its variables
    limits: [{type: Container, maxLimitRequestRatio: {cpu: 4}}]
    policies: [{template: {spec: {containers: [{name: logs, image: logs}, {name: app, env: [{name: LOGS, value: localhost}]}]}}}]
    skipped: {"containers[logs]": ResourceClash, "containers[app].env[LOGS]": ResourceClash}
  - name: the user stays with runAsNonRoot
    level: restricted
    pod: {spec: {securityContext: {runAsUser: 1000}}}
    policies: [{remove: [securityContext]}]
    skipped: {securityContext.runAsNonRoot: PodSecurity, securityContext.runAsUser: PodSecurity, securityContext.seccompProfile: PodSecurity}
  - {name: a default takes the pod past its bound, limits: [{type: Container, default: {cpu: 900m}}, {type: Pod, max: {cpu: 1}}],
     policies: [*bare], skipped: {"containers[logs]": ResourceClash}}
  - {name: an init container runs alone, limits: [{type: Container, default: {cpu: 900m}}, {type: Pod, max: {cpu: 1}}],
     policies: [{template: {spec: {initContainers: [{name: setup, image: setup}]}}}], skipped: {}}
  - {name: a pod's bound needs a limit, limits: [{type: Pod, max: {cpu: 1}}], policies: [*no-cpu-limit],
     skipped: {"containers[app].resources.limits[cpu]": ResourceClash}}
  - {name: a request stays above the pod's least, limits: [{type: Pod, min: {cpu: 50m}}],
     policies: [{override: {spec: {containers: [{name: app, resources: {requests: {cpu: 10m}}}]}}}],
     skipped: {"containers[app].resources.requests[cpu]": ResourceClash}}

  - name: an image that ends up never pulled stays
    pod: {spec: {volumes: [{name: model, image: {reference: "model:1", pullPolicy: Never}}]}}
    policies: [*mirror, {override: {spec: {containers: [{name: app, imagePullPolicy: Never}]}}}]
    skipped: {"containers[app].image": NotPulled, "volumes[model].image.reference": NotPulled}
  - {name: one that ends up pulled moves, app: {imagePullPolicy: Never}, skipped: {},
     policies: [*mirror, {override: {spec: {containers: [{name: app, imagePullPolicy: Always}]}}}]}
  - {name: an operator that compares images keeps them, policies: [*mirror], skipped: {"containers[app].image": Controlled},
     pod: {metadata: {ownerReferences: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: db, controller: true}]}}}
  - name: a command goes with the volume that holds its program, and its arguments with it
    level: baseline
    policies:
      - template:
          spec:
            volumes: [{name: tools, hostPath: {path: /opt}}]
            containers: [{name: default, command: [/tools/wrap], args: [serve], volumeMounts: [{name: tools, mountPath: /tools}]}]
    skipped: {"volumes[tools]": PodSecurity, "containers[app].volumeMounts[/tools]": PodSecurity,
              "containers[app].command": PodSecurity, "containers[app].args": PodSecurity}
  - name: arguments go with the variable that they refer to
    level: restricted
    policies:
      - template:
          spec:
            containers:
              - {name: logs, image: logs}
              - {name: app, args: ["--logs=$(LOGS)"], env: [{name: LOGS, value: "localhost:5170"}]}
    skipped: {"containers[logs]": PodSecurity, "containers[app].env[LOGS]": PodSecurity, "containers[app].args": PodSecurity}
  - {name: a request stays with the limit that a quota needs, quota: *on-limits, policies: [{remove: ["containers[default].resources"]}],
     skipped: {"containers[app].resources.limits[cpu]": Quota, "containers[app].resources.requests[cpu]": Refilled}, says: "from the limit, which has to stay"}
  - name: a mandatory policy says that the pod will be refused
    level: baseline
    policies: [{allowOptOut: false, webhook: {failurePolicy: Fail}, template: {spec: {volumes: [{name: node, hostPath: {path: /var/log}}]}}}]
    skipped: {}
    says: "p0: the pod will be refused, since nothing of a mandatory policy is skipped: the Pod Security level baseline forbids hostPath"
