# Every pod carries its namespace's cost centre. It is an override, so a pod's own label does not count, unless the
# pod has a controller, which may select on it.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: cost-centre
spec:
  namespaceSelector: {}
  variables:
    - name: COST_CENTRE
      from: [{namespaceLabel: cost-centre}]
      default: unassigned
  override:
    metadata:
      labels: {cost-centre: $(COST_CENTRE)}
