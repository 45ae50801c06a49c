# An emptyDir with no size limit gets one, so that it cannot fill its node's disk. It replaces Kyverno's policy
# add-emptydir-sizelimit. It does not lower a larger limit; move the entry to override to give all the same.
# It also limits volumes in memory or huge pages, so give a larger one its own sizeLimit.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: empty-dir-size
spec:
  namespaceSelector: {}
  podTemplate: {enabled: false}
  template:
    spec:
      volumes:
        - name: "*"
          emptyDir: {sizeLimit: 1Gi}
