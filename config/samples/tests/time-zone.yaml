apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: time-zone
files: [../policies/time-zone.yaml, cluster.yaml]
cases:
  - name: takes the namespace's zone
    object: deployment/cart
    has:
      spec:
        containers:
          - env: [{name: TZ, value: Europe/Paris}]
  - name: sets none without one
    object: job/report
    unchanged: true
