apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: zone-spread
files: [../policies/zone-spread.yaml, cluster.yaml]
cases:
  - name: spreads over zones
    object: deployment/cart
    has:
      spec: {topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone}]}
  - name: leaves other namespaces alone
    object: job/report
    unchanged: true
