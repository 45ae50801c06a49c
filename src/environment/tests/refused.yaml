# Environments that are refused, for the tests of `validate` and of the CRD. `atApply` marks those that the CRD's own
# rules refuse; the operator refuses the rest. `runtime.image` is filled in where it is missing.
- {path: metadata.name, says: starting with a letter, atApply: true, name: 3d-render, spec: {}}
- {path: metadata.name, says: starting with a letter, atApply: true, name: ruby-3.3, spec: {}}
- {path: spec.runtime.image, says: no image, atApply: true, spec: {runtime: {image: ""}}}
- {path: spec.version, says: 1 to 3, atApply: true, spec: {version: 4}}
- {path: spec.poolsize, says: 0 or more, atApply: true, spec: {poolsize: -1}}
- {path: spec.terminationGracePeriod, says: 0 or more, atApply: true, spec: {terminationGracePeriod: -1}}
- {path: spec.progressDeadlineSeconds, says: 1 or more, atApply: true, spec: {progressDeadlineSeconds: 0}}
- {path: spec.runtime.port, says: 0 to 65535, atApply: true, spec: {runtime: {port: 65536}}}
- {path: spec.builder.port, says: 0 to 65535, atApply: true, spec: {builder: {image: b, port: -1}}}
- {path: spec.builder.replicas, says: 0 or more, atApply: true, spec: {builder: {image: b, replicas: -1}}}
- path: spec.runtime.podspec.restartPolicy
  says: use Always
  atApply: true
  spec: {runtime: {podspec: {restartPolicy: Never}}}
- path: spec.runtime.podspec.activeDeadlineSeconds
  says: use a Job
  atApply: true
  spec: {runtime: {podspec: {activeDeadlineSeconds: 5}}}
- path: spec.builder.podspec.ephemeralContainers
  says: kubectl debug
  atApply: true
  spec: {builder: {image: b, podspec: {ephemeralContainers: [{name: debug, image: debug}]}}}
- {path: spec.builder, says: "command, port would do nothing", spec: {builder: {command: make, port: 80}}}
- {path: spec.builder, says: metadata would do nothing, spec: {builder: {metadata: {labels: {tier: ""}}}}}
- {path: spec.builder, says: podspec would do nothing, spec: {builder: {podspec: {containers: [{name: builder, tty: true}]}}}}
- {path: spec.resources.limits.memory, says: not a quantity, spec: {resources: {limits: {memory: 1GB}}}}
- path: "spec.dependsOn[0]"
  says: wait for itself
  spec: {builder: {image: b}, dependsOn: [{kind: Deployment, name: ruby-builder}]}
- {path: "spec.dependsOn[0]", says: cannot be the name, spec: {dependsOn: [{kind: Job, name: other/migrate}]}}
- {path: "spec.dependsOn[1]", says: also entry 0, spec: {dependsOn: [{kind: Job, name: a}, {kind: Job, name: a}]}}
- {path: spec.runtime.metadata.labels, says: sets podtailor.dev/role, spec: {runtime: {metadata: {labels: {podtailor.dev/role: x}}}}}
- {path: spec.runtime.metadata.labels, says: not a valid label value, spec: {runtime: {metadata: {labels: {a: b c}}}}}
- {path: spec.runtime.strategy.type, says: not a strategy, spec: {runtime: {strategy: {type: Rolling}}}}
- path: spec.runtime.strategy.rollingUpdate
  says: has no bounds
  spec: {runtime: {strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}}}}
- path: spec.runtime.podspec.serviceAccount
  says: old spelling
  spec: {runtime: {podspec: {serviceAccount: a, serviceAccountName: b}}}
- path: "spec.runtime.podspec.containers[0]"
  says: 'no container is named "rubby", and it has no image to add one with; use "ruby"'
  spec: {runtime: {podspec: {containers: [{name: rubby, tty: true}]}}}
- path: "spec.runtime.podspec.initContainers[0]"
  says: no container is named "warm"
  spec: {runtime: {podspec: {initContainers: [{name: warm, tty: true}]}}}
- path: "spec.runtime.podspec.initContainers[0]"
  says: would change nothing
  spec: {runtime: {podspec: {initContainers: [{name: primary-init, tty: true}, {name: warm, image: warm}]}}}
- path: "spec.runtime.podspec.containers[0]"
  says: give it a name of its own
  spec: {runtime: {podspec: {containers: [{name: default, image: proxy, command: [run]}]}}}
- path: "spec.runtime.podspec.containers[1]"
  says: also used by
  spec: {runtime: {container: {name: app}, podspec: {containers: [{name: ruby}, {name: app}]}}}
- path: "spec.runtime.podspec.initContainers[0]"
  says: name of the main container
  spec: {runtime: {podspec: {initContainers: [{name: ruby, image: ruby}]}}}
- path: "spec.runtime.container.env[1]"
  says: also entry 0
  spec: {runtime: {container: {env: [{name: A, value: a}, {name: A, value: b}]}}}
- path: "spec.runtime.container.volumeMounts[0]"
  says: no volume is named "gems"
  spec: {runtime: {container: {volumeMounts: [{name: gems, mountPath: /gems}]}}}
- path: "spec.runtime.podspec.containers[0].volumeDevices[0]"
  says: no volume is named "disk"
  spec: {runtime: {podspec: {containers: [{name: default, volumeDevices: [{name: disk, devicePath: /dev/a}]}]}}}
- path: "spec.runtime.podspec.containers[0].readinessProbe"
  says: no handler
  spec:
    runtime: {port: 80, podspec: {containers: [{name: default, readinessProbe: {periodSeconds: 1}}, {name: logs, image: logs}]}}
- {path: spec.runtime.drainSeconds, says: 0 or more, atApply: true, spec: {runtime: {drainSeconds: -1}}}
- path: spec.builder
  says: service, disruptionBudget, drainSeconds would do nothing
  spec: {builder: {service: {type: NodePort}, disruptionBudget: {minAvailable: 1}, drainSeconds: 5}}
- {path: spec.runtime.service, says: no Service without a port, spec: {runtime: {service: {type: NodePort}}}}
- {path: spec.runtime.service.type, says: use ClusterIP, spec: {runtime: {port: 80, service: {type: ExternalName}}}}
- {path: spec.runtime.service.sessionAffinity, says: ClientIP, spec: {runtime: {port: 80, service: {sessionAffinity: Cookie}}}}
- path: spec.runtime.service.labels
  says: sets app.kubernetes.io/managed-by
  spec: {runtime: {port: 80, service: {labels: {app.kubernetes.io/managed-by: Helm}}}}
- {path: "spec.runtime.service.ports[0]", says: has no port, spec: {runtime: {service: {ports: [{name: dns}]}}}}
- {path: "spec.runtime.service.ports[0]", says: cannot name a port, spec: {runtime: {service: {ports: [{name: DNS, port: 53}]}}}}
- {path: "spec.runtime.service.ports[0]", says: without quotes, spec: {runtime: {service: {ports: [{port: 80, targetPort: "81"}]}}}}
- {path: "spec.runtime.service.ports[0]", says: needs the type, spec: {runtime: {service: {ports: [{port: 80, nodePort: 30080}]}}}}
- {path: "spec.runtime.service.ports[0].protocol", says: use TCP, spec: {runtime: {service: {ports: [{port: 80, protocol: tcp}]}}}}
- path: "spec.runtime.service.ports[1]"
  says: the port a has its name or number
  spec: {runtime: {service: {ports: [{name: a, port: 80}, {name: b, port: 80}]}}}
- path: spec.runtime.disruptionBudget
  says: not both
  atApply: true
  spec: {runtime: {disruptionBudget: {minAvailable: 1, maxUnavailable: 1}}}
- {path: spec.runtime.disruptionBudget.minAvailable, says: 0% to 100%, spec: {runtime: {disruptionBudget: {minAvailable: 120%}}}}
- {path: "spec.dependsOn[0].kind", says: needs its apiVersion, atApply: true, spec: {dependsOn: [{kind: Statefulset, name: db}]}}
- {path: "spec.dependsOn[0].kind", says: never reads a Secret, spec: {dependsOn: [{kind: Secret, name: keys}]}}
- {path: "spec.dependsOn[0].kind", says: in no namespace, spec: {dependsOn: [{apiVersion: v1, kind: Node, name: node}]}}
- {path: "spec.dependsOn[0]", says: wait for itself, spec: {dependsOn: [{kind: Service, name: ruby-runtime}]}}
- {path: "spec.dependsOn[0].readyWhen", says: write condition=, spec: {dependsOn: [{kind: Job, name: a, readyWhen: done}]}}
- path: "spec.dependsOn[0].readyWhen"
  says: under .status
  spec: {dependsOn: [{kind: Deployment, name: a, readyWhen: "jsonpath={.spec.replicas}=1"}]}
