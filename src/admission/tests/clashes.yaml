# What cannot stand together in a pod, for the tests of `tailor` and for the API server to confirm.
# Each is laid on a pod named web ($LONG is a name of 250 characters), with
# the init container setup and the container app.
# `halves` are tried both ways round. `judged` is the first Kubernetes minor version that refuses the pair; 0 is none.
- reason: NodeChosen
  judged: 0
  pod: {spec: {nodeName: node}}
  policy: {spec: {nodeSelector: {pool: a}}}
- reason: NodeChosen
  pod: {spec: {nodeName: node}}
  policy: {spec: {schedulingGates: [{name: example.com/gate}]}}
- reason: NameInUse
  halves:
    - {spec: {containers: [{name: logs, image: logs}]}}
    - {spec: {initContainers: [{name: logs, image: logs}]}}
- reason: NameInUse
  halves:
    - {spec: {containers: [{name: app, ports: [{name: http, containerPort: 80}]}]}}
    - {spec: {containers: [{name: app, ports: [{name: http, containerPort: 81}]}]}}
- reason: NameInUse
  judged: 0
  halves:
    - {spec: {containers: [{name: app, ports: [{name: http, containerPort: 80}]}]}}
    - {spec: {containers: [{name: logs, image: logs, ports: [{name: http, containerPort: 81}]}]}}
- reason: HostPortInUse
  halves:
    - {spec: {containers: [{name: app, ports: [{containerPort: 80, hostPort: 80}]}]}}
    - {spec: {containers: [{name: logs, image: logs, ports: [{containerPort: 81, hostPort: 80}]}]}}
- reason: HostPortInUse
  halves:
    - {spec: {containers: [{name: app, ports: [{containerPort: 80}]}, {name: logs, image: logs, ports: [{containerPort: 80}]}]}}
    - {spec: {hostNetwork: true}}
- {reason: Undefined, policy: {spec: {containers: [{name: default, volumeMounts: [{name: data, mountPath: /data}]}]}}}
- {reason: Undefined, policy: {spec: {containers: [{name: default, volumeDevices: [{name: data, devicePath: /dev/a}]}]}}}
- {reason: Undefined, judged: 34, policy: {spec: {containers: [{name: default, resources: {claims: [{name: gpu}]}}]}}}
- reason: VolumeClash
  halves:
    - spec:
        containers: [{name: app, volumeMounts: [{name: disk, mountPath: /disk}]}]
        volumes: &disk [{name: disk, persistentVolumeClaim: {claimName: disk}}]
    - &device {spec: {containers: [{name: app, volumeDevices: [{name: disk, devicePath: /dev/a}]}], volumes: *disk}}
- reason: VolumeClash
  halves:
    - {spec: {containers: [{name: app, volumeDevices: [{name: disk, devicePath: /dev/b}]}], volumes: *disk}}
    - *device
- {reason: VolumeClash, pod: {spec: {volumes: [{name: disk, emptyDir: {}}]}}, policy: *device}
- reason: VolumeClash
  halves:
    - {spec: {volumes: [{name: disk, persistentVolumeClaim: {claimName: web-scratch}}]}}
    - &ephemeral
      spec:
        volumes:
          - name: scratch
            ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}}
- {reason: VolumeClash, pod: {metadata: {name: $LONG}}, policy: *ephemeral}
- reason: SecurityClash
  policy:
    spec:
      containers: [{name: app, volumeMounts: [{name: disk, mountPath: /disk, mountPropagation: Bidirectional}]}]
      volumes: *disk
- reason: SecurityClash
  halves:
    - {spec: {containers: [{name: app, securityContext: {privileged: true}}]}}
    - &confined {spec: {containers: [{name: app, securityContext: {allowPrivilegeEscalation: false}}]}}
- reason: SecurityClash
  halves:
    - {spec: {containers: [{name: app, securityContext: {capabilities: {add: [CAP_SYS_ADMIN]}}}]}}
    - *confined
- reason: SecurityClash
  judged: 0
  halves:
    - {spec: {containers: [{name: app, securityContext: {runAsUser: 0}}]}}
    - {spec: {securityContext: {runAsNonRoot: true}}}
- reason: SecurityClash
  halves:
    - {metadata: {annotations: {seccomp.security.alpha.kubernetes.io/pod: unconfined}}}
    - {spec: {securityContext: {seccompProfile: {type: RuntimeDefault}}}}
- reason: SecurityClash
  halves:
    - {metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/app: unconfined}}}
    - {spec: {containers: [{name: app, securityContext: {appArmorProfile: {type: RuntimeDefault}}}]}}
- {reason: SecurityClash, policy: {metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/x: unconfined}}}}
- {reason: SecurityClash, judged: 34, policy: {spec: {containers: [{name: app, securityContext: {procMount: Unmasked}}]}}}
- {reason: HostClash, judged: 34, halves: [{spec: {hostUsers: false}}, {spec: {hostNetwork: true}}]}
- {reason: HostClash, judged: 34, halves: [{spec: {hostUsers: false}}, {spec: {hostPID: true}}]}
- {reason: HostClash, judged: 34, halves: [{spec: {hostUsers: false}}, {spec: {hostIPC: true}}]}
- {reason: HostClash, judged: 34, halves: [{spec: {hostUsers: false}}, *device]}
- {reason: HostClash, halves: [{spec: {shareProcessNamespace: true}}, {spec: {hostPID: true}}]}
- reason: HostClash
  halves: [{spec: {securityContext: {sysctls: [{name: net.core.somaxconn, value: "9"}]}}}, {spec: {hostNetwork: true}}]
- reason: HostClash
  halves: [{spec: {securityContext: {sysctls: [{name: kernel.shmmax, value: "9"}]}}}, {spec: {hostIPC: true}}]
- reason: HostClash
  halves: [{spec: {containers: [{name: app, ports: [{containerPort: 80, hostPort: 81}]}]}}, {spec: {hostNetwork: true}}]
- {reason: OperatingSystem, halves: [{spec: {os: {name: windows}}}, {spec: {securityContext: {runAsUser: 1}}}]}
- {reason: OperatingSystem, halves: [{spec: {os: {name: windows}}}, *confined]}
- reason: OperatingSystem
  halves: [{spec: {os: {name: linux}}}, {spec: {securityContext: {windowsOptions: {runAsUserName: guest}}}}]
- reason: OperatingSystem
  pod: {spec: {containers: [{name: app, securityContext: {windowsOptions: {hostProcess: false}}}]}}
  policy: {spec: {hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true}}}}
- reason: ResourceClash
  judged: 34
  halves:
    - {spec: {resources: {requests: {cpu: "1"}}}}
    - {spec: {containers: [{name: app, resources: {requests: {cpu: "2"}}}]}}
- {reason: ResourceClash, policy: {spec: {containers: [{name: app, resources: {limits: {hugepages-2Mi: 2Mi}}}]}}}
- reason: RequestAboveLimit
  judged: 0
  halves:
    - {spec: {containers: [{name: app, resources: {limits: {cpu: "1"}, requests: {memory: 2Gi}}}]}}
    - {spec: {containers: [{name: app, resources: {limits: {memory: 1Gi}, requests: {cpu: "2"}}}]}}
- reason: LifecycleClash
  judged: 34
  pod: {spec: {restartPolicy: Never}}
  policy: {spec: {containers: [{name: app, resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]}]}}
- {reason: LifecycleClash, policy: {spec: {initContainers: [{name: default-init, readinessProbe: {tcpSocket: {port: 80}}}]}}}
- reason: LifecycleClash
  halves:
    - {spec: {terminationGracePeriodSeconds: 5}}
    - {spec: {containers: [{name: app, lifecycle: {preStop: {sleep: {seconds: 10}}}}]}}
- reason: SelectorClash
  halves:
    - &labelled {metadata: {labels: {app: web}}}
    - spec:
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - {topologyKey: zone, matchLabelKeys: [app], labelSelector: &any {matchExpressions: [{key: app, operator: Exists}]}}
  judged: 34
- reason: SelectorClash
  halves:
    - *labelled
    - spec:
        topologySpreadConstraints:
          - {topologyKey: zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [app], labelSelector: *any}
  judged: 34
- {reason: OwnRestartPolicy, judged: 0, policy: {spec: {initContainers: [{name: setup, restartPolicy: Always}]}}}
- reason: SizeLimit
  halves:
    - {spec: {dnsConfig: {nameservers: [192.0.2.1, 192.0.2.2]}}}
    - {spec: {dnsConfig: {nameservers: [192.0.2.3, 192.0.2.4]}}}
- reason: SizeLimit
  halves:
    - {spec: {dnsConfig: {searches: [a, b, c, d, e, f, g, h, i, j, k, l, m, na, o, p, q, r, s, t, u, v, w, x, ya, z]}}}
    - {spec: {dnsConfig: {searches: [aa, ab, ac, ad, ae, af, ag]}}}
- reason: ResourceClash
  judged: 34
  pod: {spec: {resources: {requests: {cpu: "1"}}, containers: [{name: b, image: b}, {name: c, image: c}]}}
  policy: {spec: {containers: [{name: default, resources: {requests: {cpu: "0.3333"}}}]}}
- reason: SelectorClash
  judged: 34
  pod:
    spec:
      topologySpreadConstraints:
        - {topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {}, matchLabelKeys: [a, a]}
  policy: {metadata: {labels: {a: b}}}
- reason: LifecycleClash
  judged: 35 # with the feature gate RestartAllContainersOnContainerExits off
  policy:
    spec:
      initContainers:
        - {name: logs, image: logs, restartPolicy: Always}
        - {name: default-init, restartPolicy: Never, restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [75]}}]}
  pod: {spec: {initContainers: [{name: setup, restartPolicy: Never, restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [1]}}]}]}}
- reason: VolumeClash
  pod: {spec: {volumes: [{name: disk, persistentVolumeClaim: {claimName: disk}}]}}
  policy:
    spec:
      containers:
        - {name: logs, image: logs, volumeDevices: [{name: disk, devicePath: /var/run/secrets/kubernetes.io/serviceaccount}]}
- reason: LifecycleClash
  judged: 37
  halves:
    - {spec: {schedulingGroup: {podGroupName: gang}}}
    - {spec: {evictionResponders: [{name: example.com/drain, priority: 1000}, {name: example.com/save, priority: 1000}]}}
- reason: VolumeClash
  judged: 37
  pod: {spec: {volumes: [{name: model, image: {reference: model}}]}}
  policy: {spec: {containers: [{name: app, volumeMounts: [{name: model, mountPath: /model, bindMountOptions: [noexec]}]}]}}
