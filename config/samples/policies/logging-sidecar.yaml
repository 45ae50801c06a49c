# A native sidecar ships what the containers write to /var/log/app/app.log. It starts first and does not keep a Job
# from completing. Put your own shipper in place of busybox.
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
            # tail looks once a second, so it gets time for the last lines.
            - trap 'sleep 3; exit 0' TERM; touch /var/log/app/app.log; tail -n +1 -F /var/log/app/app.log & wait
          volumeMounts: [{name: app-logs, mountPath: /var/log/app}]
          resources:
            requests: {cpu: 5m, memory: 8Mi}
      containers:
        - name: default
          volumeMounts: [{name: app-logs, mountPath: /var/log/app}]
      volumes:
        - name: app-logs
          emptyDir: {sizeLimit: 100Mi}
