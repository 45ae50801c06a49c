# A native sidecar ships what the containers write to /var/log/app/app.log. It starts first and does not keep a Job
# from completing. Put your own shipper in place of busybox, and keep its security context and limits: without them a
# restricted namespace, or one with a quota on limits, has it skipped.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: logging-sidecar
spec:
  namespaceSelector: {}
  selector:
    matchLabels: {logs: file}
  template:
    spec:
      initContainers:
        - name: log-shipper
          image: busybox:1
          restartPolicy: Always
          command:
            - sh
            - -c
            - |
              # tail looks once a second, so it gets time for the last lines.
              trap 'sleep 3; exit 0' TERM
              # The application may run as another user, and either of the two may be the one to create the file.
              umask 0; touch /var/log/app/app.log 2>/dev/null
              tail -n +1 -F /var/log/app/app.log & wait
          volumeMounts: [{name: app-logs, mountPath: /var/log/app}]
          resources:
            requests: {cpu: 5m, memory: 8Mi}
            limits: {cpu: 100m, memory: 32Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      containers:
        - name: default
          volumeMounts: [{name: app-logs, mountPath: /var/log/app}]
      volumes:
        - name: app-logs
          emptyDir: {sizeLimit: 100Mi}
