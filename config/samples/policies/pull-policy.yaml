# Nodes use the images that they have, whatever a pod says, which spares the registry. To force a pull, write Always.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: pull-policy
spec:
  namespaceSelector: {}
  override:
    spec:
      containers:
        - {name: default, imagePullPolicy: IfNotPresent}
      initContainers:
        - {name: default-init, imagePullPolicy: IfNotPresent}
