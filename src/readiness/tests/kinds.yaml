# Objects and their verdicts. The kind is Database of example.com unless one is given, and each is 15 minutes old.
- {is: Ready Ready, kind: ConfigMap}
- {is: Ready Ready, kind: PersistentVolumeClaim, status: {phase: Bound}}
- {is: Progressing Pending, kind: PersistentVolumeClaim, status: {phase: Pending}}
- {is: Failed Lost, kind: PersistentVolumeClaim, status: {phase: Lost}}
- {is: Ready Ready, kind: Service, spec: {type: ExternalName}}
- {is: Progressing NoEndpoints, kind: Service, spec: {selector: {app: web}}}
- {is: Progressing NoAddress, kind: Service, spec: {type: LoadBalancer}}
- {is: Progressing NoAddress, kind: Ingress}
- {is: Ready Ready, kind: Ingress, status: {loadBalancer: {ingress: [{hostname: lb}]}}}
- {is: Progressing InsufficientPods, kind: PodDisruptionBudget, status: {observedGeneration: 1, currentHealthy: 1, desiredHealthy: 2}}
- {is: Progressing Reconciling, kind: PodDisruptionBudget, metadata: {generation: 1}, status: {currentHealthy: 0}}
- {is: Ready Ready, apiVersion: resource.k8s.io/v1, kind: DeviceClass}
- {is: Ready Ready, kind: HorizontalPodAutoscaler}
- is: Progressing FailedGetScale
  kind: HorizontalPodAutoscaler
  status: {conditions: [{type: AbleToScale, status: "False", reason: FailedGetScale}]}
- {is: Progressing Pending, kind: CustomResourceDefinition}
- {is: Ready Ready, kind: CronJob}
- {is: Progressing Running, kind: Pod, spec: {restartPolicy: Never}, status: {phase: Running}}

- {is: Unknown NoRule}
- {is: Unknown NoRule, status: {colour: mauve}}
- {is: Progressing NoStatus, metadata: {creationTimestamp: "1970-01-01T00:16:00Z"}}
- {is: Progressing Reconciling, metadata: {generation: 2}, status: {observedGeneration: 1, phase: Ready}}
- is: Progressing Reconciling
  metadata: {generation: 2}
  status: {conditions: [{type: Stalled, status: "True", observedGeneration: 1}]}
- {is: Ready Ready, status: {conditions: [{type: Ready, status: "True"}, {type: Degraded, status: "False"}]}}
- {is: Progressing Degraded, status: {conditions: [{type: Ready, status: "True"}, {type: Degraded, status: "True"}]}}
- {is: Progressing NoQuorum, status: {conditions: [{type: Ready, status: "False", reason: NoQuorum}]}}
- {is: Failed BadVersion, status: {conditions: [{type: Stalled, status: "True", reason: BadVersion}]}}
- {is: Progressing NotAccepted, status: {parents: [{conditions: [{type: Accepted, status: "False"}]}]}}
- {is: Ready Running, status: {phase: Running}}
- {is: Progressing Running, kind: Backup, status: {phase: Running}}
- {is: Progressing Creating, status: {state: creating}}
- {is: Failed Failed, status: {phase: Failed}}
- {is: Progressing RollingOut, spec: {replicas: 3}, status: {phase: Running, readyReplicas: 2}}
- {is: Progressing ScalingUp, status: {phase: ScalingUp}}
- {is: Progressing PartiallyReady, status: {phase: PartiallyReady}}
- {is: Progressing AwaitingReady, status: {phase: AwaitingReady}}
- {is: Progressing RollbackComplete, status: {state: ROLLBACK_COMPLETE}}
- {is: Progressing NotReady, status: {phase: Running, ready: "false"}}
- {is: Progressing Creating, status: {conditions: [{type: Ready, status: "", reason: Creating}]}}
- is: Progressing LoginRequired
  status: {phase: Running, conditions: [{type: StoreReady, status: "False", reason: LoginRequired}]}
- is: Ready Running
  status: {phase: Running, conditions: [{type: StoreReady, status: "False", reason: NotRequired}]}
- {is: Progressing Pending, status: {parents: [{conditions: [{type: Accepted, status: "True"}]}, {controllerName: b}]}}
- is: Failed Stalled
  apiVersion: source.toolkit.fluxcd.io/v1
  kind: HelmRepository
  status: {conditions: [{type: Stalled, status: "True"}]}
- {is: Ready UpToDate, status: {state: UpToDate}}
- {is: Progressing WaitingToBecomeActive, status: {phase: waiting to become active}}
- {is: Progressing NotFound, status: {state: NotFound}}
- {is: Progressing Unhealthy, status: {phase: Running, memberStatuses: [{state: Online}, {state: Unhealthy}]}}
- {is: Progressing Red, status: {phase: Running, storage: {health: red}}}
- {is: Ready Running, status: {phase: Running, history: [{health: red}], backups: [{state: Failed}]}}
- {is: Progressing RollingOut, status: {zones: {a: {members: 2, readyMembers: 2}, b: {members: 2, readyMembers: 1}}}}
- {is: Ready Ready, status: {zones: {a: {members: 2, readyMembers: 2}}}}
- {is: Progressing RollingOut, status: {phase: Running, ready: 1/2}}
- is: Progressing Running
  status: {conditions: [{type: Running, status: "True", reason: Running, message: Running reconciliation}]}
- is: Ready Ready
  status: {conditions: [{type: Ready, status: "True"}, {type: Running, status: "False", reason: Completed}]}
- {is: Ready Ready, apiVersion: gloo.solo.io/v1, kind: Upstream, status: {statuses: {gloo: {state: 1}}}}
- {is: Progressing Waiting, apiVersion: gloo.solo.io/v1, kind: Upstream, status: {statuses: {gloo: {state: 2}}}}
- {is: Ready Ready, apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor}

- {is: Ready Ready, metadata: {annotations: {podtailor.dev/ready-when: "jsonpath={.status.colour}=mauve"}}, status: {colour: mauve}}
- {is: Progressing Waiting, metadata: {annotations: {podtailor.dev/ready-when: condition=Warm}}, status: {phase: Ready}}
- {is: Failed Failed, metadata: {annotations: {podtailor.dev/failed-when: "jsonpath={.status.colour}=red"}}, status: {colour: red}}
- {is: Failed InvalidRule, metadata: {annotations: {podtailor.dev/ready-when: "jsonpath={.spec.password}"}}}
