apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: pull-policy
files: [../policies/pull-policy.yaml, cluster.yaml]
cases:
  - name: forces the pull policy
    object: job/report
    has:
      spec:
        containers:
          - imagePullPolicy: IfNotPresent
