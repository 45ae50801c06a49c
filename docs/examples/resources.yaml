# Custom resources with a status, as `kubectl get -o yaml` prints them.
apiVersion: example.com/v1
kind: Database
metadata: {name: orders}
status:
  conditions: [{type: Ready, status: "False", reason: NoQuorum, message: 1 of 3 members is up}]
---
apiVersion: example.com/v1
kind: Lamp
metadata:
  name: porch
  annotations:
    podtailor.dev/ready-when: jsonpath={.status.light}=lit
status: {light: lit}
