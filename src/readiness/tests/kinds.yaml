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
- {is: Progressing Reconciling, kind: HorizontalPodAutoscaler, status: {desiredReplicas: 0}}
- is: Progressing Reconciling
  kind: HorizontalPodAutoscaler
  metadata: {generation: 2}
  status: {observedGeneration: 1, conditions: [{type: AbleToScale, status: "True"}]}
- is: Ready Ready
  kind: HorizontalPodAutoscaler
  metadata: {annotations: {autoscaling.alpha.kubernetes.io/conditions: '[{"type": "AbleToScale", "status": "True"}]'}}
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

# Only the status itself, or the condition that decides, can be stale.
- is: Ready InstallSucceeded
  kind: HelmRelease
  metadata: {generation: 3}
  status:
    conditions:
      - {type: Ready, status: "True", reason: InstallSucceeded, observedGeneration: 3}
      - {type: Released, status: "True", observedGeneration: 1}
      - {type: TestSuccess, status: "True", observedGeneration: 1}
- is: Progressing Reconciling
  metadata: {generation: 3}
  status:
    conditions:
      - {type: Ready, status: "True", observedGeneration: 2}
      - {type: Synced, status: "True", observedGeneration: 3}
- is: Progressing Reconciling
  metadata: {generation: 3}
  status:
    phase: Failed
    conditions: [{type: Ready, status: "False", observedGeneration: 2}]
- is: Failed RetriesExceeded
  metadata: {generation: 3}
  status:
    conditions:
      - {type: Stalled, status: "True", reason: RetriesExceeded, observedGeneration: 3}
      - {type: Ready, status: "False", observedGeneration: 3}
      - {type: TestSuccess, status: "False", reason: TestFailed, observedGeneration: 1}
- is: Progressing Reconciling
  kind: Gateway
  metadata: {generation: 2}
  status:
    conditions:
      - {type: Accepted, status: "True", observedGeneration: 2}
      - {type: Programmed, status: "True", observedGeneration: 1}
- is: Progressing InvalidParameters
  kind: Gateway
  metadata: {generation: 2}
  status:
    conditions:
      - {type: Accepted, status: "False", reason: InvalidParameters, observedGeneration: 2}
      - {type: Programmed, status: "True", observedGeneration: 1}
- is: Ready Available
  metadata: {generation: 2}
  status:
    conditions:
      - {type: Available, status: "True", observedGeneration: 2}
      - {type: Degraded, status: "False", observedGeneration: 1}
      - {type: Initialized, status: "True", observedGeneration: 1}
- is: Progressing Reconciling
  apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata: {annotations: {rollout.argoproj.io/workload-generation: "2"}}
  status: {phase: Healthy, workloadObservedGeneration: "1"}
- is: Ready Healthy
  apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata: {annotations: {rollout.argoproj.io/workload-generation: "2"}}
  status: {phase: Healthy, workloadObservedGeneration: "2"}
- {is: Ready Healthy, metadata: {generation: 2}, status: {phase: Healthy, workloadObservedGeneration: "1"}}

# An ending or a summary outranks a condition that only describes the object.
- is: Ready Completed
  kind: Workflow
  status:
    phase: Succeeded
    conditions:
      - {type: PodRunning, status: "False"}
      - {type: Completed, status: "True"}
- is: Progressing Running
  kind: Workflow
  status:
    phase: Running
    conditions: [{type: PodRunning, status: "True"}]
- is: Ready Succeeded
  kind: Backup
  status:
    phase: Succeeded
    conditions: [{type: Ready, status: "False", reason: PodCompleted}]
- {is: Ready Succeeded, kind: TrainJob, spec: {replicas: 2}, status: {phase: Succeeded, readyReplicas: 0}}
- {is: Progressing RollingOut, spec: {replicas: 2}, status: {phase: Succeeded, readyReplicas: 0}}
- is: Ready Ready
  kind: NodePool
  status:
    conditions:
      - {type: NodeRegistrationHealthy, status: "Unknown", reason: AwaitingReconciliation}
      - {type: Ready, status: "True"}
- is: Progressing RegistrationFailed
  kind: NodePool
  status:
    conditions:
      - {type: NodeRegistrationHealthy, status: "False", reason: RegistrationFailed}
      - {type: Ready, status: "True"}
- is: Ready ClusterIsReady
  kind: Cluster
  status:
    phase: Cluster in healthy state
    conditions:
      - {type: Ready, status: "True", reason: ClusterIsReady}
      - {type: LastBackupSucceeded, status: "False", reason: BackupStarted}
- is: Progressing ReconcileError
  status:
    conditions:
      - {type: Ready, status: "True"}
      - {type: Synced, status: "False", reason: ReconcileError}
- is: Progressing LoginRequired
  status: {conditions: [{type: Ready, status: "False", reason: Ready}, {type: StoreReady, status: "False", reason: LoginRequired}]}
- is: Progressing NotSynced
  status:
    conditions:
      - {type: Ready, status: "True"}
      - {type: Synced, status: "False"}
- is: Progressing NotHealthy
  status:
    conditions:
      - {type: Ready, status: "True"}
      - {type: Healthy, status: "False"}
- is: Progressing Provisioning
  status:
    conditions:
      - {type: Ready, status: "True"}
      - {type: StoreReady, status: "False", reason: Provisioning}
- is: Progressing Degraded
  kind: Backup
  status:
    phase: Completed
    conditions: [{type: Degraded, status: "True"}]
- is: Ready Ready
  kind: Revision
  status: {conditions: [{type: Ready, status: "True"}, {type: Active, status: "False", reason: TimedOut, severity: Info}]}

# The reason of a true condition counts.
- is: Failed Failed
  kind: Workload
  status:
    conditions:
      - {type: Admitted, status: "True"}
      - {type: Finished, status: "True", reason: Failed}
- is: Failed OutOfSync
  kind: Workload
  status:
    conditions: [{type: Finished, status: "True", reason: OutOfSync}]
- is: Failed DeadlineExceeded
  kind: Export
  status:
    conditions: [{type: Complete, status: "True", reason: DeadlineExceeded}]
- is: Ready Succeeded
  kind: Workload
  metadata: {generation: 2}
  status:
    conditions:
      - {type: Admitted, status: "True", observedGeneration: 1}
      - {type: PodsReady, status: "False", reason: WaitForStart, observedGeneration: 1}
      - {type: Finished, status: "True", reason: Succeeded, observedGeneration: 2}
- is: Progressing Degraded
  status:
    conditions: [{type: Ready, status: "True", reason: Degraded}]
- is: Progressing FailedToComplete
  status:
    conditions: [{type: Reconciled, status: "True", reason: FailedToComplete}]
- is: Ready NoErrors
  status:
    conditions: [{type: Available, status: "True", reason: NoErrors}]
- is: Ready ScaledDown
  status:
    conditions: [{type: Available, status: "True", reason: ScaledDown}]
- is: Ready RecoveredFromFailure
  status:
    conditions: [{type: Available, status: "True", reason: RecoveredFromFailure}]
- is: Ready Reconciling
  status:
    conditions: [{type: Available, status: "True", reason: Reconciling}]

# A task that has ended badly is Failed. What keeps running may heal.
- {is: Failed Failed, kind: RayJob, spec: {backoffLimit: 2}, status: {jobStatus: RUNNING, jobDeploymentStatus: Failed}}
- {is: Ready SUCCEEDED, kind: RayJob, status: {jobStatus: SUCCEEDED, rayClusterStatus: {state: suspended}}}
- {is: Progressing Started, kind: Backup, status: {phase: started}}
- {is: Progressing Running, kind: TaskRun, status: {conditions: [{type: Succeeded, status: Unknown, reason: Running}]}}
- {is: Progressing Pending, kind: Workload, status: {conditions: [{type: QuotaReserved, status: "False", reason: Pending}]}}
- is: Failed Error
  kind: Workflow
  status:
    phase: Error
    conditions: [{type: Completed, status: "True"}]
- {is: Progressing Error, status: {phase: Error}}
- {is: Failed PartiallyFailed, kind: Backup, status: {phase: PartiallyFailed}}
- {is: Progressing FinalizingPartiallyFailed, kind: Backup, status: {phase: FinalizingPartiallyFailed}}
- {is: Failed Aborted, apiVersion: batch.volcano.sh/v1alpha1, kind: Job, status: {state: {phase: Aborted}}}
- {is: Failed FAILED, kind: RayJob, status: {jobStatus: FAILED, jobDeploymentStatus: Complete}}
- {is: Failed ValidationFailed, kind: RayJob, status: {jobDeploymentStatus: ValidationFailed}}
- {is: Progressing FAILED, kind: RayJob, status: {jobStatus: FAILED, jobDeploymentStatus: Retrying}}
- is: Progressing FAILED
  kind: RayJob
  spec: {backoffLimit: 2}
  status: {jobStatus: FAILED, jobDeploymentStatus: Running}
- is: Ready SUCCEEDED
  kind: RayJob
  status: {jobStatus: SUCCEEDED, rayClusterStatus: {readyWorkerReplicas: 0, desiredWorkerReplicas: 2}}
- is: Failed Denied
  apiVersion: cert-manager.io/v1
  kind: CertificateRequest
  status:
    conditions: [{type: Denied, status: "True"}]
- is: Failed Failed
  apiVersion: cert-manager.io/v1
  kind: CertificateRequest
  status:
    conditions:
      - {type: Approved, status: "True"}
      - {type: Ready, status: "False", reason: Failed}
- is: Progressing Pending
  apiVersion: cert-manager.io/v1
  kind: CertificateRequest
  status:
    conditions:
      - {type: Approved, status: "True"}
      - {type: Ready, status: "False", reason: Pending}
- is: Progressing Waiting
  apiVersion: cert-manager.io/v1
  kind: CertificateRequest
  status:
    conditions: [{type: Approved, status: "True"}]
- is: Progressing Failed
  kind: Certificate
  status:
    conditions: [{type: Ready, status: "False", reason: Failed}]

# A false condition's stock reason is never the verdict.
- is: Failed RolloutAborted
  apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  status:
    abort: true
    conditions:
      - {type: Completed, status: "False", reason: RolloutCompleted}
      - {type: Progressing, status: "False", reason: RolloutAborted}
- is: Progressing RolloutPaused
  apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  status:
    conditions:
      - {type: Healthy, status: "False", reason: RolloutHealthy}
      - {type: Paused, status: "True", reason: RolloutPaused}
- is: Progressing NotCompleted
  apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  status:
    conditions:
      - {type: Available, status: "True", reason: AvailableReason}
      - {type: Completed, status: "False", reason: RolloutCompleted}
- is: Progressing NotReady
  status:
    conditions: [{type: Ready, status: "False", reason: Ready}]

# Replicas are compared only with a count of ready ones, which is left out at zero.
- {is: Unknown NoRule, kind: KafkaNodePool, spec: {replicas: 3}, status: {replicas: 3}}
- is: Progressing RollingOut
  spec: {replicas: 3}
  defined: {name: v1, schema: {openAPIV3Schema: {properties: {status: {properties: {readyReplicas: {}}}}}}}
  status: {replicas: 3}
- is: Progressing RollingOut
  apiVersion: v1
  kind: ReplicationController
  spec: {replicas: 3}
  status: {replicas: 3}
- {is: Ready Ready, apiVersion: v1, kind: ReplicationController, spec: {replicas: 0}, status: {replicas: 0}}

# A printer column for the Ready condition promises a status.
- is: Progressing NoStatus
  defined: {name: v1, additionalPrinterColumns: [{name: Up, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}]}
- is: Progressing NoStatus
  defined: {name: v1, additionalPrinterColumns: [{name: Why, jsonPath: ".status.conditions[?(@.type == 'Ready')].reason"}]}
- is: Progressing NoStatus
  defined: {name: v1, additionalPrinterColumns: [{name: READY, jsonPath: ".status.conditions[0].status"}]}
- is: Unknown NoRule
  defined: {name: v1, additionalPrinterColumns: [{name: Ready, jsonPath: '.status.conditions[?(@.type=="StoreReady")].status'}]}
- is: Unknown NoRule
  defined: {name: v1, additionalPrinterColumns: [{name: Ready, jsonPath: .status.readyReplicas}]}
- is: Unknown NoRule
  defined: {name: v1beta1, additionalPrinterColumns: [{name: Ready, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}]}

# Rows of the table.
- {is: Unknown NoRule, apiVersion: gloo.solo.io/v1, kind: Settings}
- {is: Progressing Rejected, apiVersion: gloo.solo.io/v1, kind: Settings, status: {state: Rejected}}
- is: Ready Ready
  apiVersion: source.toolkit.fluxcd.io/v1
  kind: HelmRepository
  metadata: {generation: 1}
  spec: {type: oci}
  status: {observedGeneration: -1}
- {is: Ready Ready, apiVersion: opentelemetry.io/v1beta1, kind: OpenTelemetryCollector, spec: {mode: sidecar}}
- is: Progressing RollingOut
  apiVersion: opentelemetry.io/v1beta1
  kind: OpenTelemetryCollector
  status: {scale: {statusReplicas: 0/2}}
- is: Progressing FallbackExists
  apiVersion: keda.sh/v1alpha1
  kind: ScaledObject
  status:
    conditions:
      - {type: Ready, status: "True"}
      - {type: Fallback, status: "True", reason: FallbackExists}
- is: Ready Ready
  apiVersion: keda.sh/v1alpha1
  kind: ScaledObject
  status:
    conditions:
      - {type: Ready, status: "True"}
      - {type: Active, status: "False"}
      - {type: Paused, status: "True"}
      - {type: Fallback, status: "False"}
- is: Progressing NotAccepted
  apiVersion: monitoring.coreos.com/v1
  kind: ServiceMonitor
  status: {bindings: [{conditions: [{type: Accepted, status: "False"}]}]}

# Kubernetes' own kinds that have a status and no rule.
- is: Failed UnsupportedKeyType
  apiVersion: certificates.k8s.io/v1beta1
  kind: PodCertificateRequest
  status:
    conditions: [{type: Denied, status: "True", reason: UnsupportedKeyType}]
- is: Ready Issued
  apiVersion: certificates.k8s.io/v1beta1
  kind: PodCertificateRequest
  status:
    conditions: [{type: Issued, status: "True"}]
- {is: Progressing NoStatus, apiVersion: certificates.k8s.io/v1beta1, kind: PodCertificateRequest}
- is: Progressing NotFound
  apiVersion: flowcontrol.apiserver.k8s.io/v1
  kind: FlowSchema
  status:
    conditions: [{type: Dangling, status: "True", reason: NotFound}]
- is: Ready Ready
  apiVersion: flowcontrol.apiserver.k8s.io/v1
  kind: FlowSchema
  status:
    conditions: [{type: Dangling, status: "False", reason: Found}]
- is: Progressing Unschedulable
  apiVersion: scheduling.k8s.io/v1beta1
  kind: PodGroup
  status:
    conditions: [{type: PodGroupInitiallyScheduled, status: "False", reason: Unschedulable}]
- is: Ready Scheduled
  apiVersion: scheduling.k8s.io/v1beta1
  kind: PodGroup
  status:
    conditions: [{type: PodGroupInitiallyScheduled, status: "True", reason: Scheduled}]
- is: Ready TargetEvicted
  apiVersion: lifecycle.k8s.io/v1alpha1
  kind: EvictionRequest
  status:
    conditions: [{type: TargetEvicted, status: "True"}]
- is: Ready Ready
  apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  status: {allocation: {devices: {results: [{device: gpu-0}]}}}
- {is: Ready Ready, kind: ResourceQuota, status: {hard: {pods: "1"}, used: {pods: "1"}}}

# An autoscaler must be able to measure, unless its target is scaled to zero.
- is: Progressing FailedGetResourceMetric
  kind: HorizontalPodAutoscaler
  status:
    conditions:
      - {type: AbleToScale, status: "True"}
      - {type: ScalingActive, status: "False", reason: FailedGetResourceMetric}
- is: Ready Ready
  kind: HorizontalPodAutoscaler
  status:
    conditions: [{type: ScalingActive, status: "False", reason: ScalingDisabled}]

# A CronJob whose last Job is gone.
- is: Progressing LastRunFailed
  kind: CronJob
  metadata: {generation: 1}
  status: {lastScheduleTime: "1970-01-01T00:10:00Z"}
- is: Progressing LastRunFailed
  kind: CronJob
  metadata: {generation: 1}
  status: {lastScheduleTime: "1970-01-01T00:10:00Z", lastSuccessfulTime: "1970-01-01T00:06:00Z"}
- is: Ready Ready
  kind: CronJob
  status: {lastScheduleTime: "1970-01-01T00:10:00Z", lastSuccessfulTime: "1970-01-01T00:11:00Z"}
- {is: Ready Ready, kind: CronJob, status: {lastScheduleTime: "1970-01-01T00:10:00Z", active: [{name: db-1}]}}
- {is: Ready Ready, kind: CronJob, spec: {suspend: true}, status: {lastScheduleTime: "1970-01-01T00:10:00Z"}}
- {is: Ready Ready, kind: CronJob, metadata: {generation: 2}, status: {lastScheduleTime: "1970-01-01T00:10:00Z"}}
- is: Ready Ready
  kind: CronJob
  metadata: {generation: 2, managedFields: [{time: "1970-01-01T00:12:00Z", fieldsV1: {"f:spec": {}}}, {time: "1970-01-01T00:13:00Z", fieldsV1: {"f:status": {}}}]}
  status: {lastScheduleTime: "1970-01-01T00:10:00Z"}
- is: Progressing LastRunFailed
  kind: CronJob
  metadata: {generation: 2, managedFields: [{time: "1970-01-01T00:08:00Z", fieldsV1: {"f:spec": {}}}, {time: "1970-01-01T00:13:00Z", fieldsV1: {"f:status": {}}}]}
  status: {lastScheduleTime: "1970-01-01T00:10:00Z"}
- is: Progressing LastRunFailed
  kind: CronJob
  metadata: {generation: 1, managedFields: [{time: "1970-01-01T00:12:00Z", fieldsV1: {"f:spec": {}}}, {time: "1970-01-01T00:13:00Z", fieldsV1: {"f:status": {}}}]}
  status: {lastScheduleTime: "1970-01-01T00:10:00Z"}
- is: Progressing LastRunFailed
  kind: CronJob
  metadata: {generation: 1}
  job: {status: {conditions: [{type: Complete, status: "True"}]}}
  status: {lastScheduleTime: "1970-01-01T00:10:00Z", lastSuccessfulTime: "1970-01-01T00:06:00Z"}
- is: Ready Ready
  kind: CronJob
  metadata: {generation: 1}
  job: {status: {conditions: [{type: Failed, status: "True"}]}}
  status: {lastScheduleTime: "1970-01-01T00:10:00Z", lastSuccessfulTime: "1970-01-01T00:11:00Z"}

# A false condition whose reason is a failure counts, whatever activity its type names.
- is: Progressing ContinuousArchivingFailing
  status: {conditions: [{type: Ready, status: "True"}, {type: ContinuousArchiving, status: "False", reason: ContinuousArchivingFailing}]}
- is: Progressing AsyncUpdateFailure
  status: {conditions: [{type: Ready, status: "True"}, {type: LastAsyncOperation, status: "False", reason: AsyncUpdateFailure}]}
- is: Progressing Failed
  status: {conditions: [{type: Ready, status: "True"}, {type: Issuing, status: "False", reason: Failed}]}
- is: Ready Ready
  status: {conditions: [{type: Ready, status: "True"}, {type: QuotaExceeded, status: "False", reason: QuotaExceeded}]}

# Synced tells which spec has taken effect, unless the summary does.
- is: Progressing Reconciling
  metadata: {generation: 2}
  status: {conditions: [{type: Ready, status: "True"}, {type: Synced, status: "True", observedGeneration: 1}]}
- is: Ready Ready
  metadata: {generation: 2}
  status: {conditions: [{type: Ready, status: "True", observedGeneration: 2}, {type: Synced, status: "True", observedGeneration: 1}]}

# A JobSet runs to an end.
- is: Progressing Waiting
  apiVersion: jobset.x-k8s.io/v1alpha2
  kind: JobSet
  status: {conditions: [{type: StartupPolicyCompleted, status: "True"}]}
- {is: Ready Ready, apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, status: {conditions: [{type: Completed, status: "True"}]}}
- {is: Failed Failed, apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, status: {conditions: [{type: Failed, status: "True"}]}}
