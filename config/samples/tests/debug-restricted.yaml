apiVersion: podtailor.dev/v1alpha1
kind: Test
metadata:
  name: debug-restricted
files: [../policies/debug-restricted.yaml, cluster.yaml]
cases:
  - name: confines a debug container
    pod:
      metadata: {namespace: billing}
      spec:
        containers: [{name: app, image: app}]
        ephemeralContainers: [{name: debugger, image: busybox}]
    has:
      spec: {ephemeralContainers: [{securityContext: {runAsNonRoot: true}}]}
  - name: changes no new pod
    pod:
      metadata: {namespace: billing}
      spec:
        containers: [{name: app, image: app}]
    unchanged: true
