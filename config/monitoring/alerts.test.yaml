# Run with: promtool test rules config/monitoring/alerts.test.yaml
# Each test shows an alert staying quiet, and then firing.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: down only when the last replica is gone
    interval: 1m
    input_series:
      - {series: 'podtailor_build_info{pod="a"}', values: 1 stale}
      - {series: 'podtailor_build_info{pod="b"}', values: 1x10 stale}
    alert_rule_test:
      - {alertname: PodtailorDown, eval_time: 10m}
      - alertname: PodtailorDown
        eval_time: 14m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No podtailor replica is being scraped.
              description: Pods get no defaults, and those under a fail-closed policy cannot be created.
              runbook: docs/operations.md#podtailordown

  - name: a failover is no alert, and a lasting lack of a leader is
    interval: 1m
    input_series:
      - {series: 'podtailor_leader{pod="a"}', values: 1 1 0x10}
      - {series: 'podtailor_leader{pod="b"}', values: 0 0 0 1 1 1 0x6}
    alert_rule_test:
      - {alertname: PodtailorNoLeader, eval_time: 2m}
      - {alertname: PodtailorNoLeader, eval_time: 5m}
      - alertname: PodtailorNoLeader
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No podtailor replica holds the Lease.
              description: Changes to policies and Environments take no effect.
              runbook: docs/operations.md#podtailornoleader

  - name: admission errors
    interval: 1m
    input_series:
      - {series: 'podtailor_admission_requests_total{result="patched"}', values: 0+100x30}
      - {series: 'podtailor_admission_requests_total{result="error"}', values: 0x15 1+1x15}
    alert_rule_test:
      - {alertname: PodtailorAdmissionErrors, eval_time: 15m}
      - alertname: PodtailorAdmissionErrors
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The podtailor webhook fails on some requests.
              description: Those pods got no defaults, or were refused by a fail-closed policy.
              runbook: docs/operations.md#podtailoradmissionerrors

  - name: slow admission
    interval: 1m
    input_series:
      - {series: 'podtailor_admission_duration_seconds_bucket{le="0.25"}', values: 0+10x20 200x20}
      - {series: 'podtailor_admission_duration_seconds_bucket{le="1.0"}', values: 0+10x20 200x20}
      - {series: 'podtailor_admission_duration_seconds_bucket{le="2.5"}', values: 0+10x41}
      - {series: 'podtailor_admission_duration_seconds_bucket{le="+Inf"}', values: 0+10x41}
    alert_rule_test:
      - {alertname: PodtailorAdmissionSlow, eval_time: 20m}
      - alertname: PodtailorAdmissionSlow
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The podtailor webhook is slow.
              description: One request in a hundred takes over 2.485s, and the default timeout is 2s.
              runbook: docs/operations.md#podtailoradmissionslow

  - name: unreachable webhook
    interval: 1m
    input_series:
      - series: 'podtailor_resource_condition{kind="PodDefaults", name="proxy", type="Ready", status="False", reason="WebhookUnreachable"}'
        values: 1x10
      - series: 'podtailor_resource_condition{kind="PodDefaults", name="gpu", type="Ready", status="False", reason="InvalidSpec"}'
        values: 1x10
    alert_rule_test:
      - {alertname: PodtailorWebhookUnreachable, eval_time: 4m}
      - alertname: PodtailorWebhookUnreachable
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, name: proxy}
            exp_annotations:
              summary: The API server cannot reach the podtailor webhook.
              description: Policy proxy is not reaching pods.
              runbook: docs/operations.md#podtailorwebhookunreachable

  - name: the certificate nears its end, and a starting replica has none
    interval: 1m
    input_series:
      # Seven days and two hours after the test's start.
      - {series: 'podtailor_certificate_expiry_timestamp_seconds{pod="a"}', values: 612000x200}
      - {series: 'podtailor_certificate_expiry_timestamp_seconds{pod="b"}', values: 0x200}
    alert_rule_test:
      - {alertname: PodtailorCertificateExpiring, eval_time: 170m}
      - alertname: PodtailorCertificateExpiring
        eval_time: 190m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The podtailor webhook's certificate expires within a week.
              description: Once it has expired, the API server cannot call the webhook.
              runbook: docs/operations.md#podtailorcertificateexpiring

  - name: a burst of failed reconciles is no alert, and a steady run is
    interval: 1m
    input_series:
      - {series: 'podtailor_reconcile_total{kind="PodDefaults", result="error"}', values: 0 50x30}
      - {series: 'podtailor_reconcile_total{kind="Environment", result="error"}', values: 0+1x30}
    alert_rule_test:
      - {alertname: PodtailorReconcileErrors, eval_time: 10m}
      - alertname: PodtailorReconcileErrors
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Environment}
            exp_annotations:
              summary: podtailor keeps failing to reconcile.
              description: Requests for at least one Environment have failed for 15 minutes.
              runbook: docs/operations.md#podtailorreconcileerrors

  - name: a stalled resource stays one alert across a new leader and a new reason
    interval: 1m
    input_series:
      - series: 'podtailor_resource_condition{pod="a", kind="Environment", resource_namespace="shop", name="go", type="Stalled", status="True", reason="CrashLoop"}'
        values: 1 1 1 stale
      - series: 'podtailor_resource_condition{pod="b", kind="Environment", resource_namespace="shop", name="go", type="Stalled", status="True", reason="ProbeFailed"}'
        values: _ _ _ 1x10
    alert_rule_test:
      - {alertname: PodtailorResourceStalled, eval_time: 4m}
      - alertname: PodtailorResourceStalled
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Environment, resource_namespace: shop, name: go}
            exp_annotations:
              summary: A podtailor resource is stalled.
              description: Environment shop/go needs someone to act.
              runbook: docs/operations.md#podtailorresourcestalled

  - name: unhealthy workloads alert only for the policy that is their cause
    interval: 1m
    input_series:
      - {series: 'podtailor_resource_condition{kind="PodDefaults", name="proxy", type="WorkloadsHealthy", status="False", reason="CausedByPolicy"}', values: 1x20}
      - {series: 'podtailor_resource_condition{kind="PodDefaults", name="labels", type="WorkloadsHealthy", status="False", reason="Unhealthy"}', values: 1x20}
      - {series: 'podtailor_resource_condition{kind="PodDefaults", name="gpu", type="WorkloadsHealthy", status="True", reason="Healthy"}', values: 1x20}
    alert_rule_test:
      - {alertname: PodtailorWorkloadsUnhealthy, eval_time: 14m}
      - alertname: PodtailorWorkloadsUnhealthy
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: info, name: proxy}
            exp_annotations:
              summary: A podtailor policy keeps workloads from running.
              description: Their cause lies in something that policy proxy gave their pods.
              runbook: docs/operations.md#podtailorworkloadsunhealthy

  - name: an object that stays missing, but not one that cannot be read
    interval: 1m
    input_series:
      - {series: 'podtailor_resource_condition{kind="PodDefaults", name="proxy", type="DependenciesReady", status="False", reason="Missing"}', values: 1x20}
      - {series: 'podtailor_resource_condition{kind="PodDefaults", name="gpu", type="DependenciesReady", status="Unknown", reason="Unreadable"}', values: 1x20}
    alert_rule_test:
      - {alertname: PodtailorDependenciesMissing, eval_time: 9m}
      - alertname: PodtailorDependenciesMissing
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, name: proxy}
            exp_annotations:
              summary: An object that a podtailor policy needs is missing.
              description: New pods that get policy proxy cannot start where it is missing.
              runbook: docs/operations.md#podtailordependenciesmissing

  - name: pods that stay outdated
    interval: 1m
    input_series:
      - {series: 'podtailor_policy_pods{policy="proxy", state="outdated"}', values: 3x1500}
      - {series: 'podtailor_policy_pods{policy="gpu", state="outdated"}', values: 0x1500}
    alert_rule_test:
      - {alertname: PodtailorPodsOutdated, eval_time: 23h}
      - alertname: PodtailorPodsOutdated
        eval_time: 25h
        exp_alerts:
          - exp_labels: {severity: info, policy: proxy}
            exp_annotations:
              summary: Pods have lacked a podtailor policy's current revision for a day.
              description: 3 pods need a restart to get policy proxy.
              runbook: docs/operations.md#podtailorpodsoutdated

  - name: a halt
    interval: 1m
    input_series:
      - {series: 'podtailor_resource_condition{kind="NamespacedPodDefaults", resource_namespace="shop", name="logs", type="Stalled", status="True", reason="RolloutHalted"}', values: 1x5}
      - {series: 'podtailor_resource_condition{kind="PodDefaults", name="gpu", type="Stalled", status="True", reason="InvalidSpec"}', values: 1x5}
    alert_rule_test:
      - alertname: PodtailorRolloutHalted
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, resource_namespace: shop, name: logs}
            exp_annotations:
              summary: The rollout of a podtailor policy has halted.
              description: An edit of policy shop/logs broke a workload, and is being taken back.
              runbook: docs/operations.md#podtailorrollouthalted

  - name: pods that a new replica finds missed
    interval: 1m
    input_series:
      - {series: 'podtailor_policy_missed_total{policy="proxy"}', values: _x9 2x60}
      - {series: 'podtailor_policy_missed_total{policy="gpu"}', values: 0x70}
    alert_rule_test:
      - {alertname: PodtailorPolicyMissed, eval_time: 5m}
      - alertname: PodtailorPolicyMissed
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, policy: proxy}
            exp_annotations:
              summary: Pods were created without a podtailor policy.
              description: Policy proxy was in force for pods that did not get it.
              runbook: docs/operations.md#podtailorpolicymissed
      - {alertname: PodtailorPolicyMissed, eval_time: 50m}
