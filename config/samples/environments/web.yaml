# Two web servers behind the Service web-runtime, which lose no request during a rollout.
apiVersion: podtailor.dev/v1alpha1
kind: Environment
metadata:
  name: web
spec:
  poolsize: 2
  runtime:
    image: busybox:1
    port: 8080
    # This server exits at once on SIGTERM, so it must first serve until the Service has let go of it.
    drainSeconds: 8
    disruptionBudget: {maxUnavailable: 1}
    container:
      command: [sh, -c, "trap exit TERM; hostname > /www/index.html; httpd -f -p 8080 -h /www & wait"]
      volumeMounts: [{name: www, mountPath: /www}]
      # With no handler, this tunes the probe that `port` gives.
      readinessProbe: {periodSeconds: 1}
    podspec:
      volumes: [{name: www, emptyDir: {}}]
