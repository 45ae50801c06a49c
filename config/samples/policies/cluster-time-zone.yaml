# Every container gets the cluster's time zone, unless its namespace has the annotation example.com/local-time: "false".
# It replaces k8tz. It brings no zone files, so the image needs them, and it leaves a CronJob's timeZone alone.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: cluster-time-zone
spec:
  namespaceSelector: {}
  priority: -1
  variables:
    - name: WANTED
      from: [{namespaceAnnotation: example.com/local-time}]
      default: "true"
      matches: ["true"]
  template:
    spec:
      containers:
        - name: default
          env:
            - {name: TZ, value: Europe/Amsterdam}
