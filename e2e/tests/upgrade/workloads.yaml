# Every release must accept these.
kind: Job
metadata: {name: migrate}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: migrate, image: "local/busybox:1", command: ["true"]}]
---
# Deleted once it is complete, so that only the Environment's status remembers it.
kind: Job
metadata: {name: seed}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: seed, image: "local/busybox:1", command: ["true"]}]
---
kind: Environment
metadata: {name: python}
spec:
  version: 3
  poolsize: 1
  terminationGracePeriod: 1
  keeparchive: true
  resources:
    requests: {cpu: 1m, memory: 1Mi}
  runtime:
    image: local/busybox:1
    metadata:
      labels: {guarded: "yes", ship-logs: "yes"}
    container:
      command: [httpd, -f, -p, "8888"]
      env: [{name: PYTHONUNBUFFERED, value: "1"}]
  builder:
    image: local/busybox:2
    command: build
    container:
      command: [httpd, -f, -p, "8001"]
---
kind: Environment
metadata: {name: shop}
spec:
  poolsize: 1
  terminationGracePeriod: 1
  runtime:
    image: local/busybox:1
    port: 8080
    metadata:
      labels: {role: task}
    podspec:
      containers:
        - name: shop
          command: [httpd, -f, -p, "8080", -h, /data]
          volumeMounts: [{name: data, mountPath: /data}]
      volumes: [{name: data, emptyDir: {}}]
  dependsOn:
    - {kind: Job, name: migrate}
    - {kind: Job, name: seed}
---
kind: Pod
metadata:
  name: task
  namespace: $NAMESPACE-ml
  labels: {role: task}
spec:
  containers: [{name: main, image: "local/busybox:1"}]
