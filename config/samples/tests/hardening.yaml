apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: hardening
files: [../policies/hardening.yaml, cluster.yaml]
cases:
  - name: confines a pod
    pod:
      metadata: {namespace: billing}
      spec:
        containers: [{name: app, image: app}]
    has:
      spec: {securityContext: {runAsNonRoot: true}}
  - name: leaves other namespaces alone
    object: job/report
    unchanged: true
