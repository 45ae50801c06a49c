apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: go-limits
files: [../policies/go-limits.yaml, cluster.yaml]
cases:
  - name: follows the limits
    pod:
      metadata: {labels: {runtime: go}}
      spec:
        containers: [{name: app, image: app, resources: {limits: {cpu: 1500m, memory: 1G}}}]
    has:
      spec:
        containers:
          - env: [{name: GOMEMLIMIT, value: "900000000"}, {name: GOMAXPROCS, value: "2"}]
  - name: sets nothing without limits
    pod:
      metadata: {labels: {runtime: go}}
      spec:
        containers: [{name: app, image: app}]
    unchanged: true
    skips: [NoValue]
