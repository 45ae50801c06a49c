# Prometheus alert rules for podtailor. Each alert has a section of its name in docs/operations.md.
groups:
  - name: podtailor
    rules:
      - alert: PodtailorDown
        expr: absent(podtailor_build_info)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No podtailor replica is being scraped.
          description: Pods get no defaults, and those under a fail-closed policy cannot be created.
          runbook: docs/operations.md#podtailordown
      - alert: PodtailorNoLeader
        expr: max(podtailor_leader) == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: No podtailor replica holds the Lease.
          description: Changes to policies and Environments take no effect.
          runbook: docs/operations.md#podtailornoleader
      - alert: PodtailorAdmissionErrors
        expr: sum(rate(podtailor_admission_requests_total{result="error"}[10m])) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The podtailor webhook fails on some requests.
          description: Those pods got no defaults, or were refused by a fail-closed policy.
          runbook: docs/operations.md#podtailoradmissionerrors
      - alert: PodtailorAdmissionSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(podtailor_admission_duration_seconds_bucket[5m]))) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The podtailor webhook is slow.
          description: One request in a hundred takes over {{ $value | humanizeDuration }}, and the default timeout is 2s.
          runbook: docs/operations.md#podtailoradmissionslow
      - alert: PodtailorWebhookUnreachable
        expr: max by (resource_namespace, name) (podtailor_resource_condition{kind=~".*PodDefaults", type="Ready", reason="WebhookUnreachable"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The API server cannot reach the podtailor webhook.
          description: Policy {{ with $labels.resource_namespace }}{{ . }}/{{ end }}{{ $labels.name }} is not reaching pods.
          runbook: docs/operations.md#podtailorwebhookunreachable
      - alert: PodtailorCertificateExpiring
        # The first test passes over a replica that has no certificate yet.
        expr: min(podtailor_certificate_expiry_timestamp_seconds > 0) - time() < 7 * 24 * 3600
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: The podtailor webhook's certificate expires within a week.
          description: Once it has expired, the API server cannot call the webhook.
          runbook: docs/operations.md#podtailorcertificateexpiring
      - alert: PodtailorReconcileErrors
        expr: sum by (kind) (rate(podtailor_reconcile_total{result="error"}[5m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: podtailor keeps failing to reconcile.
          description: Requests for at least one {{ $labels.kind }} have failed for 15 minutes.
          runbook: docs/operations.md#podtailorreconcileerrors
      - alert: PodtailorResourceStalled
        # Without the reason and the replica, so that neither a new cause nor a new leader restarts the wait.
        expr: max by (kind, resource_namespace, name) (podtailor_resource_condition{type="Stalled", status="True"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A podtailor resource is stalled.
          description: '{{ $labels.kind }} {{ with $labels.resource_namespace }}{{ . }}/{{ end }}{{ $labels.name }} needs someone to act.'
          runbook: docs/operations.md#podtailorresourcestalled
      - alert: PodtailorWorkloadsUnhealthy
        expr: max by (resource_namespace, name) (podtailor_resource_condition{kind=~".*PodDefaults", type="WorkloadsHealthy", reason="CausedByPolicy"})
        for: 15m
        labels:
          severity: info
        annotations:
          summary: A podtailor policy keeps workloads from running.
          description: Their cause lies in something that policy {{ with $labels.resource_namespace }}{{ . }}/{{ end }}{{ $labels.name }} gave their pods.
          runbook: docs/operations.md#podtailorworkloadsunhealthy
      - alert: PodtailorDependenciesMissing
        expr: max by (resource_namespace, name) (podtailor_resource_condition{type="DependenciesReady", status="False"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: An object that a podtailor policy needs is missing.
          description: New pods that get policy {{ with $labels.resource_namespace }}{{ . }}/{{ end }}{{ $labels.name }} cannot start where it is missing.
          runbook: docs/operations.md#podtailordependenciesmissing
      - alert: PodtailorPodsOutdated
        expr: max by (policy) (podtailor_policy_pods{state="outdated"}) > 0
        for: 1d
        labels:
          severity: info
        annotations:
          summary: Pods have lacked a podtailor policy's current revision for a day.
          description: '{{ $value }} pods need a restart to get policy {{ $labels.policy }}.'
          runbook: docs/operations.md#podtailorpodsoutdated
      - alert: PodtailorRolloutHalted
        expr: max by (resource_namespace, name) (podtailor_resource_condition{type="Stalled", reason="RolloutHalted"})
        labels:
          severity: warning
        annotations:
          summary: The rollout of a podtailor policy has halted.
          description: An edit of policy {{ with $labels.resource_namespace }}{{ . }}/{{ end }}{{ $labels.name }} broke a workload, and is being taken back.
          runbook: docs/operations.md#podtailorrollouthalted
      - alert: PodtailorPolicyMissed
        # After an outage a new replica counts before its first scrape, which `increase` alone would not see.
        expr: >-
          sum by (policy) (increase(podtailor_policy_missed_total[30m]) > 0
          or podtailor_policy_missed_total > 0 unless podtailor_policy_missed_total offset 30m)
        labels:
          severity: warning
        annotations:
          summary: Pods were created without a podtailor policy.
          description: Policy {{ $labels.policy }} was in force for pods that did not get it.
          runbook: docs/operations.md#podtailorpolicymissed
