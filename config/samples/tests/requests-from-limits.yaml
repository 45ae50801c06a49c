apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: requests-from-limits
files: [../policies/requests-from-limits.yaml, cluster.yaml]
cases:
  - name: requests a share of each limit
    object: deployment/cart
    has:
      spec:
        containers:
          - resources: {requests: {cpu: 500m, memory: 512Mi}}
  - name: leaves other namespaces alone
    object: job/report
    unchanged: true
