# Generated from charts/podtailor by `make generate`. Do not edit.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: podtailor
  namespace: podtailor-system
  labels:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/version: "0.2.0"
spec:
  # Unlike minAvailable, this never blocks the drain of a single replica, and a broken one may always go.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: podtailor
      app.kubernetes.io/component: operator
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podtailor
  namespace: podtailor-system
  labels:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/version: "0.2.0"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podtailor-environment-view
  labels:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/version: "0.2.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  # Whoever may read Deployments may read Environments. Kubernetes passes this on to edit and admin.
  - apiGroups: [podtailor.dev]
    resources: [environments, environments/status, environments/scale]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podtailor-environment-edit
  labels:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/version: "0.2.0"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  # Whoever may write Deployments may write Environments, but not their status. Kubernetes passes this on to admin.
  - apiGroups: [podtailor.dev]
    resources: [environments]
    verbs: [create, update, patch, delete, deletecollection]
  # For kubectl scale.
  - apiGroups: [podtailor.dev]
    resources: [environments/scale]
    verbs: [update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podtailor
  labels:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/version: "0.2.0"
rules:
  # It reads its own resources, and writes only their status.
  - apiGroups: [podtailor.dev]
    resources: [poddefaults, namespacedpoddefaults, environments]
    verbs: [get, list, watch]
  - apiGroups: [podtailor.dev]
    resources: [poddefaults/status, namespacedpoddefaults/status, environments/status]
    verbs: [patch]
  # Policies select namespaces by label. One made a moment ago is fetched, as the watch may lag.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  # The cluster's default PriorityClass counts as unset on a pod.
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  # The API server fills in a pod from these after the webhook, and what a policy adds must fit that.
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list, watch]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [list, watch]
  # A quota refuses a container that lacks an amount which it counts, so a policy must leave none.
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list, watch]
  # A policy's default must not hide a variable that a pod takes from a ConfigMap. Only the keys are kept.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
  # An edit of a policy waits for the service accounts, ConfigMaps, claims and classes that it names. A variable can
  # read an account's annotations.
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get, list, watch]
  # A policy owns a webhook configuration.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    verbs: [get, list, watch, create, patch, delete]
  # A policy owns a PodTemplate in each matching namespace, and an Environment owns Services.
  - apiGroups: [""]
    resources: [podtemplates, services]
    verbs: [get, list, watch, create, patch, delete]
  # An Environment owns Deployments.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
  # And disruption budgets.
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  # It judges workloads, and fetches an Environment's dependencies once more before it releases a rollout.
  - apiGroups: [apps]
    resources: [statefulsets, daemonsets]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch]
  # ReplicaSets and pods hold the causes of unready workloads, and a policy counts the pods in its scope.
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  # So do events. It also records events of its own.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch, create]
  # The scheduler of 1.34 does not say which taint keeps a pod out, so that is read from the nodes.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  # A pod may wait for a claim, and an Environment whose claim only one node or pod can use must roll without a surge.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch]
  # A volume that is tied to one node allows a surge after all.
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get]
  # An Environment may depend on these.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch]
  # An Environment may depend on these.
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch]
  # A Service is ready when it has an endpoint.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  # It replaces an Environment's Pending pod whose blocker has gone, which the scheduler would leave for five minutes.
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  # A policy's copies of ConfigMaps.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create, patch, delete]
  # A copy is kept for as long as a workload names it.
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [list]
  # It deletes a pod that a withdrawn revision has stranded. An eviction would be refused while a budget is short.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podtailor-reader
  labels:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/version: "0.2.0"
rules:
  # `explain`, `render --live` and `status --outdated` lay the cluster's policies on a team's pods.
  - apiGroups: [podtailor.dev]
    resources: [poddefaults]
    verbs: [get, list, watch]
  # The API server fills in a pod from these, before and after the policies.
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [list]
  # The operator's Lease says which namespaces it leaves out.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [podtailor]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podtailor-team-policy-view
  labels:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/version: "0.2.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  # Whoever may read a namespace's pods may read what shapes them. Kubernetes passes this on to edit and admin.
  - apiGroups: [podtailor.dev]
    resources: [namespacedpoddefaults, namespacedpoddefaults/status]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podtailor-team-policy-edit
  labels:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/version: "0.2.0"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  # Not their status, which says what is in force. Kubernetes passes this on to admin.
  - apiGroups: [podtailor.dev]
    resources: [namespacedpoddefaults]
    verbs: [create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podtailor
  labels:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/version: "0.2.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podtailor}
subjects:
  - kind: ServiceAccount
    name: podtailor
    namespace: podtailor-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: podtailor
  namespace: podtailor-system
  labels:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/version: "0.2.0"
rules:
  # The webhook's certificate.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: ["podtailor-tls"]
    verbs: [get, list, watch, update]
  # It makes that Secret. RBAC cannot limit `create` to a name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  # Leader election.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [podtailor]
    verbs: [get, update]
  # It makes that Lease.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  # A replica that is told to stop serves until its endpoint has gone.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: podtailor
  namespace: podtailor-system
  labels:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/version: "0.2.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: podtailor}
subjects:
  - kind: ServiceAccount
    name: podtailor
    namespace: podtailor-system
---
apiVersion: v1
kind: Service
metadata:
  name: podtailor
  namespace: podtailor-system
  labels:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/version: "0.2.0"
spec:
  selector:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/component: operator
  ports:
    - {name: webhook, port: 443, targetPort: webhook, protocol: TCP}
    - {name: metrics, port: 8080, targetPort: metrics, protocol: TCP}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: podtailor
  namespace: podtailor-system
  labels:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/version: "0.2.0"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/component: operator
      app.kubernetes.io/name: podtailor
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}
  template:
    metadata:
      labels:
        app.kubernetes.io/component: operator
        app.kubernetes.io/name: podtailor
        app.kubernetes.io/version: 0.2.0
        podtailor.dev/shares-node: "true"
    spec:
      serviceAccountName: podtailor
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 10
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 10
      topologySpreadConstraints:
        - labelSelector:
            matchLabels:
              app.kubernetes.io/component: operator
              app.kubernetes.io/name: podtailor
          matchLabelKeys:
          - pod-template-hash
          maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
      containers:
        - name: podtailor
          image: "podtailor:0.2.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 512Mi}
          args:
            - run
            - --webhook-port=10250
            - --metrics-port=8080
            - --log-format=json
            - --concurrency=16
            - --certificate-lifetime=8760h
            - --healing
            - --dependency-kinds=persistentvolumeclaims,services
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            # The allocator gives freed memory back at once, so that the peaks of its threads do not add up.
            - name: MIMALLOC_PURGE_DELAY
              value: "0"
          ports:
            - {name: webhook, containerPort: 10250, protocol: TCP}
            - {name: metrics, containerPort: 8080, protocol: TCP}
          # A hung replica leaves the Service within 10 s, after which calls to it fail at once.
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
---
# The operator can create any pod, so an overlay would let whoever may write Environments do the same.
# A Service can expose a pod, and a budget can keep a node from being drained.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: podtailor-environment-overlay
  labels:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/version: "0.2.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [podtailor.dev]
        apiVersions: ["*"]
        resources: [environments]
        operations: [CREATE, UPDATE]
  variables:
    # The old spec counts too: removing an overlay can remove a restriction.
    - name: specs
      expression: "oldObject == null ? [dyn(object.spec)] : [dyn(object.spec), dyn(oldObject.spec)]"
    - name: hasOverlay
      expression: >-
        variables.specs.exists(spec,
          'imagepullsecret' in spec && spec['imagepullsecret'] != '' ||
          ['runtime', 'builder'].exists(role, role in spec &&
            ['podspec', 'container', 'metadata'].exists(field, field in spec[role] && size(spec[role][field]) > 0)))
    # Any other change counts, since a new image would run with the overlay's volumes and service account.
    - name: onlyScalesOrSuspends
      expression: >-
        oldObject != null && variables.specs.all(spec, spec.all(field,
          field in ['poolsize', 'suspend'] ||
          variables.specs.all(other, field in other && other[field] == spec[field])))
  validations:
    - expression: >-
        !variables.hasOverlay || variables.onlyScalesOrSuspends ||
        authorizer.group('apps').resource('deployments').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: >-
        an Environment with a podspec, container, pod metadata or imagepullsecret can be created or changed only by
        someone who may create Deployments in its namespace; without that right, only poolsize and suspend can change
    - expression: >-
        variables.onlyScalesOrSuspends ||
        !variables.specs.exists(spec, ['runtime', 'builder'].exists(role,
          role in spec && 'service' in spec[role] && size(spec[role]['service']) > 0)) ||
        authorizer.group('').resource('services').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: >-
        an Environment with a service can be created or changed only by someone who may create Services
        in its namespace; without that right, only poolsize and suspend can change
    - expression: >-
        variables.onlyScalesOrSuspends ||
        !variables.specs.exists(spec, ['runtime', 'builder'].exists(role,
          role in spec && 'disruptionBudget' in spec[role] && size(spec[role]['disruptionBudget']) > 0)) ||
        authorizer.group('policy').resource('poddisruptionbudgets').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: >-
        an Environment with a disruptionBudget can be created or changed only by someone who may create PodDisruptionBudgets
        in its namespace; without that right, only poolsize and suspend can change
---
# A team policy can run code in every pod of its namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: podtailor-team-policy
  labels:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/version: "0.2.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [podtailor.dev]
        apiVersions: ["*"]
        resources: [namespacedpoddefaults]
        operations: [CREATE, UPDATE]
  validations:
    # A change of the metadata alone passes, as when the garbage collector takes a finalizer off.
    - expression: >-
        oldObject != null && object.spec == oldObject.spec ||
        authorizer.group('apps').resource('deployments').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: >-
        a NamespacedPodDefaults can be created or changed only by someone who may create Deployments in its namespace
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: podtailor-environment-overlay
  labels:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: podtailor-environment-overlay
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: podtailor-team-policy
  labels:
    app.kubernetes.io/name: podtailor
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: podtailor-team-policy
  validationActions: [Deny]
