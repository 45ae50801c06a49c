apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: cluster-time-zone
files: [../policies/cluster-time-zone.yaml, cluster.yaml]
cases:
  - name: sets the time zone
    object: job/report
    has:
      spec:
        containers:
          - env: [{name: TZ, value: Europe/Amsterdam}]
  - name: leaves a namespace that opts out alone
    object: deployment/cart
    unchanged: true
