# The rows of attribution.rs.

# Containers
- name: an added container crashes
  a: {template: {spec: {containers: [{name: shipper, image: 'shipper:1'}]}}}
  b: {template: {metadata: {labels: {team: a}}}}
  container: shipper
  trouble: [crash, 'Error']
  blamed: [a]
- name: the workload's container crashes beside an added one
  a: {template: {spec: {containers: [{name: shipper, image: 'shipper:1'}]}}}
  trouble: [crash, 'Error']
  blamed: []
- name: an added container fails a Job
  a: {template: {spec: {containers: [{name: shipper, image: 'shipper:1'}]}}}
  container: shipper
  trouble: [job, 'Error']
  blamed: [a]
- name: a Job fails by itself
  a: {template: {spec: {containers: [{name: shipper, image: 'shipper:1'}]}}}
  trouble: [job, 'Error']
  blamed: []
- name: a crash says nothing of a variable
  a: {template: {spec: {containers: [{name: default, env: [{name: A, value: b}]}]}}}
  trouble: [crash, 'Error']
  blamed: []
- name: replaced arguments
  a: {override: {spec: {containers: [{name: primary, args: [--fast]}]}}}
  trouble: [crash, 'Error']
  blamed: [a]
- name: a given memory limit
  a: {template: {spec: {containers: [{name: default, resources: {limits: {memory: 8Mi}}}]}}}
  trouble: [crash, 'OOMKilled']
  blamed: [a]
- name: the workload's own memory limit wins
  a: {template: {spec: {containers: [{name: default, resources: {limits: {memory: 8Mi}}}]}}}
  app: {resources: {limits: {memory: 9Mi}}}
  trouble: [crash, 'OOMKilled']
  blamed: []
- name: a removed memory limit kills nothing
  a: {remove: ['containers[default].resources.limits']}
  app: {resources: {limits: {memory: 9Mi}}}
  trouble: [crash, 'OOMKilled']
  blamed: []

# Probes
- name: a given probe
  a: {template: {spec: {containers: [{name: default, readinessProbe: {tcpSocket: {port: 1}}}]}}}
  trouble: [probe, 'Readiness probe failed: refused']
  blamed: [a]
- name: the workload's own probe
  a: {template: {spec: {containers: [{name: shipper, image: 'shipper:1'}]}}}
  app: {readinessProbe: {tcpSocket: {port: 1}}}
  trouble: [probe, 'Readiness probe failed: refused']
  blamed: []
- name: the workload's own probe beats a template
  a: {template: {spec: {containers: [{name: default, readinessProbe: {tcpSocket: {port: 1}}}]}}}
  app: {readinessProbe: {tcpSocket: {port: 1}}}
  trouble: [probe, 'Readiness probe failed: refused']
  blamed: []
- name: an override beats the workload's probe
  a: {override: {spec: {containers: [{name: default, readinessProbe: {tcpSocket: {port: 1}}}]}}}
  app: {readinessProbe: {tcpSocket: {port: 1}}}
  trouble: [probe, 'Readiness probe failed: refused']
  blamed: [a]
- name: the stronger of two templates
  a: {template: {spec: {containers: [{name: default, readinessProbe: {tcpSocket: {port: 1}}}]}}}
  b: {template: {spec: {containers: [{name: default, readinessProbe: {tcpSocket: {port: 1}}}]}}}
  trouble: [probe, 'Readiness probe failed: refused']
  blamed: [a]
- name: an override beats a stronger template
  a: {template: {spec: {containers: [{name: default, readinessProbe: {tcpSocket: {port: 1}}}]}}}
  b: {override: {spec: {containers: [{name: default, readinessProbe: {tcpSocket: {port: 1}}}]}}}
  trouble: [probe, 'Readiness probe failed: refused']
  blamed: [b]
- name: a probe of another sort
  a: {template: {spec: {containers: [{name: default, livenessProbe: {tcpSocket: {port: 1}}}]}}}
  app: {readinessProbe: {tcpSocket: {port: 1}}}
  trouble: [probe, 'Readiness probe failed: refused']
  blamed: []
- name: a given probe kills
  a: {template: {spec: {containers: [{name: default, livenessProbe: {tcpSocket: {port: 1}}}]}}}
  trouble: [killed, 'Container app failed liveness probe, will be restarted']
  blamed: [a]
- name: an excluded container
  a: {excludeContainers: [a*], override: {spec: {containers: [{name: default, readinessProbe: {tcpSocket: {port: 1}}}]}}}
  app: {readinessProbe: {tcpSocket: {port: 1}}}
  trouble: [probe, 'Readiness probe failed: refused']
  blamed: []
- name: a pod from before the policy
  a: {override: {spec: {containers: [{name: default, readinessProbe: {tcpSocket: {port: 1}}}]}}}
  app: {readinessProbe: {tcpSocket: {port: 1}}}
  untailored: true
  trouble: [probe, 'Readiness probe failed: refused']
  blamed: []

# Images
- name: a mirror
  a: {images: [{from: docker.io, to: mirror.example.com}]}
  b: {template: {spec: {containers: [{name: shipper, image: 'shipper:1'}]}}}
  trouble: [ErrImagePull, 'not found']
  blamed: [a]
- name: an image that the mirror leaves alone
  a: {images: [{from: docker.io, to: mirror.example.com}]}
  app: {image: 'quay.io/web:1'}
  trouble: [ErrImagePull, 'not found']
  blamed: []
- name: an image that was on the mirror already
  a: {images: [{from: docker.io, to: mirror.example.com}]}
  app: {image: 'mirror.example.com/web:1'}
  trouble: [ErrImagePull, 'not found']
  blamed: []
- name: a replaced image
  a: {override: {spec: {containers: [{name: app, image: 'web:2'}]}}}
  trouble: [ErrImagePull, 'not found']
  blamed: [a]
- name: an added container's image
  a: {template: {spec: {containers: [{name: shipper, image: 'shipper:1'}]}}}
  container: shipper
  trouble: [ErrImagePull, 'not found']
  blamed: [a]
- name: a pull policy
  a: {override: {spec: {containers: [{name: default, imagePullPolicy: Never}]}}}
  trouble: [ErrImageNeverPull, 'Container image "web:1" is not present with pull policy of Never']
  blamed: [a]
- name: made to pull from a registry that is down
  a: {override: {spec: {containers: [{name: default, imagePullPolicy: Always}]}}}
  trouble: [ErrImagePull, 'failed to do request: dial tcp: i/o timeout']
  blamed: [a]
- name: the workload always pulls anyway
  a: {override: {spec: {containers: [{name: default, imagePullPolicy: Always}]}}}
  app: {imagePullPolicy: Always}
  trouble: [ErrImagePull, 'failed to do request: dial tcp: i/o timeout']
  blamed: []
- name: a wrong tag beside a pull policy
  a: {override: {spec: {containers: [{name: default, imagePullPolicy: Always}]}}}
  trouble: [ErrImagePull, 'not found']
  blamed: []
- name: made to pull an image that only the node has
  a: {override: {spec: {containers: [{name: default, imagePullPolicy: Always}]}}}
  app: {imagePullPolicy: Never}
  trouble: [ErrImagePull, 'not found']
  blamed: [a]
- name: a pull secret that is refused
  a: {template: {spec: {imagePullSecrets: [{name: hub}]}}}
  trouble: [ErrImagePull, 'unexpected status: 401 Unauthorized']
  blamed: [a]
- name: a wrong tag beside a pull secret
  a: {template: {spec: {imagePullSecrets: [{name: hub}]}}}
  trouble: [ErrImagePull, 'not found']
  blamed: []

# References and users
- name: a missing Secret
  a: {template: {spec: {containers: [{name: default, env: [{name: A, valueFrom: {secretKeyRef: {name: keys, key: a}}}]}]}}}
  b: {template: {spec: {containers: [{name: default, envFrom: [{configMapRef: {name: keys}}]}]}}}
  trouble: [CreateContainerConfigError, 'secret "keys" not found']
  blamed: [a]
- name: a missing key
  a: {template: {spec: {containers: [{name: default, env: [{name: A, valueFrom: {secretKeyRef: {name: keys, key: a}}}]}]}}}
  trouble: [CreateContainerConfigError, 'couldn''t find key a in Secret shop/keys']
  blamed: [a]
- name: the workload's missing key in a shared Secret
  a: {template: {spec: {containers: [{name: default, env: [{name: A, valueFrom: {secretKeyRef: {name: keys, key: a}}}]}]}}}
  app: {env: [{name: B, valueFrom: {secretKeyRef: {name: keys, key: b}}}]}
  trouble: [CreateContainerConfigError, 'couldn''t find key b in Secret shop/keys']
  blamed: []
- name: the policy's missing key in a shared ConfigMap
  a: {template: {spec: {containers: [{name: default, env: [{name: A, valueFrom: {configMapKeyRef: {name: keys, key: a}}}]}]}}}
  app: {env: [{name: B, valueFrom: {configMapKeyRef: {name: keys, key: b}}}]}
  trouble: [CreateContainerConfigError, 'couldn''t find key a in ConfigMap shop/keys']
  blamed: [a]
- name: the workload has the same variable
  a: {template: {spec: {containers: [{name: default, env: [{name: A, valueFrom: {secretKeyRef: {name: keys, key: a}}}]}]}}}
  app: {env: [{name: A, valueFrom: {secretKeyRef: {name: keys, key: a}}}]}
  trouble: [CreateContainerConfigError, 'secret "keys" not found']
  blamed: []
- name: the workload needs the same Secret
  a: {template: {spec: {containers: [{name: default, env: [{name: A, valueFrom: {secretKeyRef: {name: keys, key: a}}}]}]}}}
  app: {envFrom: [{secretRef: {name: keys}}]}
  trouble: [CreateContainerConfigError, 'secret "keys" not found']
  blamed: []
- name: the workload can do without the Secret
  a: {template: {spec: {containers: [{name: default, env: [{name: A, valueFrom: {secretKeyRef: {name: keys, key: a}}}]}]}}}
  app: {envFrom: [{secretRef: {name: keys, optional: true}}]}
  trouble: [CreateContainerConfigError, 'secret "keys" not found']
  blamed: [a]
- name: the workload's own Secret
  a: {template: {spec: {containers: [{name: default, env: [{name: A, valueFrom: {secretKeyRef: {name: keys, key: a}}}]}]}}}
  trouble: [CreateContainerConfigError, 'secret "web-keys" not found']
  blamed: []
- name: a name with a variable
  a: {variables: [{name: T, default: red}], template: {spec: {containers: [{name: default, envFrom: [{configMapRef: {name: $(T)-proxy}}]}]}}}
  trouble: [CreateContainerConfigError, 'configmap "red-proxy" not found']
  blamed: [a]
- name: no root
  a: {template: {spec: {securityContext: {runAsNonRoot: true}}}}
  trouble: [CreateContainerConfigError, 'container has runAsNonRoot and image will run as root']
  blamed: [a]
- name: the workload itself wants no root
  a: {template: {spec: {securityContext: {runAsNonRoot: true}}}}
  app: {securityContext: {runAsNonRoot: true}}
  trouble: [CreateContainerConfigError, 'container has runAsNonRoot and image will run as root']
  blamed: []

# Volumes
- name: an added volume
  a: {template: {spec: {volumes: [{name: ca, configMap: {name: ca}}]}}}
  trouble: [mount, 'MountVolume.SetUp failed for volume "ca" : configmap "ca" not found']
  blamed: [a]
- name: the workload's volume of that name
  a: {template: {spec: {volumes: [{name: ca, configMap: {name: ca}}]}}}
  own: {volumes: [{name: ca, configMap: {name: ca}}]}
  trouble: [mount, 'MountVolume.SetUp failed for volume "ca" : configmap "ca" not found']
  blamed: []
- name: a missing claim
  a: {template: {spec: {volumes: [{name: cache, persistentVolumeClaim: {claimName: cache}}]}}}
  own: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
  trouble: [unscheduled, '0/1 nodes are available: persistentvolumeclaim "cache" not found.']
  blamed: [a]
- name: the workload's missing claim
  a: {template: {spec: {volumes: [{name: cache, persistentVolumeClaim: {claimName: cache}}]}}}
  own: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
  trouble: [unscheduled, '0/1 nodes are available: persistentvolumeclaim "data" not found.']
  blamed: []
- name: the only claim is unbound
  a: {template: {spec: {volumes: [{name: cache, persistentVolumeClaim: {claimName: cache}}]}}}
  trouble: [unscheduled, '0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.']
  blamed: [a]

# Placement
- name: a node selector
  a: {template: {spec: {nodeSelector: {pool: gpu}}}}
  b: {template: {metadata: {labels: {team: a}}}}
  trouble: [unscheduled, '1 node(s) didn''t match Pod''s node affinity/selector.']
  blamed: [a]
- name: each of two node selectors
  a: {template: {spec: {nodeSelector: {pool: gpu}}}}
  b: {template: {spec: {nodeSelector: {zone: a}}}}
  trouble: [unscheduled, '1 node(s) didn''t match Pod''s node affinity/selector.']
  blamed: [a, b]
- name: the workload selects nodes too
  a: {template: {spec: {nodeSelector: {pool: gpu}}}}
  own: {nodeSelector: {disk: ssd}}
  trouble: [unscheduled, '1 node(s) didn''t match Pod''s node affinity/selector.']
  blamed: []
- name: the selected nodes are too small for the workload
  a: {template: {spec: {nodeSelector: {pool: gpu}}}}
  app: {resources: {requests: {cpu: 64}}}
  trouble: [unscheduled, '1 Insufficient cpu, 1 node(s) didn''t match Pod''s node affinity/selector.']
  blamed: []
- name: the selected nodes have no room for the workload's disk
  a: {template: {spec: {nodeSelector: {pool: gpu}}}}
  own: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
  trouble: [unscheduled, "1 node(s) didn't match Pod's node affinity/selector, 1 node(s) did not have enough free storage."]
  blamed: []
- name: a given request
  a: {template: {spec: {containers: [{name: default, resources: {requests: {cpu: 64}}}]}}}
  trouble: [unscheduled, '1 Insufficient cpu. preemption: none']
  blamed: [a]
- name: a request of something else
  a: {template: {spec: {containers: [{name: default, resources: {requests: {cpu: 64}}}]}}}
  trouble: [unscheduled, '1 Insufficient memory.']
  blamed: []
- name: the workload's own request wins
  a: {template: {spec: {containers: [{name: default, resources: {requests: {cpu: 64}}}]}}}
  app: {resources: {requests: {cpu: 64}}}
  trouble: [unscheduled, '1 Insufficient cpu.']
  blamed: []
- name: a large sidecar
  a: {template: {spec: {containers: [{name: shipper, image: 'shipper:1', resources: {limits: {cpu: 64}}}]}}}
  app: {resources: {requests: {cpu: 100m}}}
  trouble: [unscheduled, '1 Insufficient cpu.']
  blamed: [a]
- name: a small sidecar
  a: {template: {spec: {containers: [{name: shipper, image: 'shipper:1', resources: {limits: {cpu: 1}}}]}}}
  app: {resources: {requests: {cpu: 64}}}
  trouble: [unscheduled, '1 Insufficient cpu.']
  blamed: []
- name: a removed toleration
  a: {remove: [tolerations]}
  own: {tolerations: [{key: gpu, operator: Exists}]}
  trouble: [unscheduled, '1 node(s) had untolerated taint {gpu: a}.']
  blamed: [a]
- name: another toleration
  a: {template: {spec: {tolerations: [{key: spot, operator: Exists}]}}}
  trouble: [unscheduled, '1 node(s) had untolerated taint {gpu: a}.']
  blamed: []
- name: a sysctl
  a: {template: {spec: {securityContext: {sysctls: [{name: kernel.msgmax, value: '1'}]}}}}
  trouble: [rejected, 'Pod was rejected: forbidden sysctl: "kernel.msgmax" not allowlisted']
  blamed: [a]
- name: a runtime class
  a: {template: {spec: {runtimeClassName: gvisor}}}
  trouble: [sandbox, 'no runtime for "runsc" is configured']
  blamed: [a]
- name: a broken network
  a: {template: {spec: {runtimeClassName: gvisor}}}
  trouble: [sandbox, 'failed to setup network']
  blamed: []

# Pods that are refused
- name: a service account
  a: {template: {spec: {serviceAccountName: tasks}}}
  b: {template: {spec: {containers: [{name: shipper, image: 'shipper:1'}]}}}
  trouble: [refused, 'error looking up service account shop/tasks: serviceaccount "tasks" not found']
  blamed: [a]
- name: the workload's service account
  a: {template: {spec: {serviceAccountName: other}}}
  own: {serviceAccountName: tasks}
  trouble: [refused, 'error looking up service account shop/tasks: serviceaccount "tasks" not found']
  blamed: []
- name: both name the same service account
  a: {template: {spec: {serviceAccountName: tasks}}}
  own: {serviceAccountName: tasks}
  trouble: [refused, 'error looking up service account shop/tasks: serviceaccount "tasks" not found']
  blamed: []
- name: a policy with no webhook
  a: {webhook: {enabled: false}, template: {spec: {serviceAccountName: tasks}}}
  trouble: [refused, 'error looking up service account shop/tasks: serviceaccount "tasks" not found']
  blamed: []
- name: a priority class
  a: {template: {spec: {priorityClassName: high}}}
  trouble: [refused, 'no PriorityClass with name high was found']
  blamed: [a]
- name: a missing runtime class
  a: {template: {spec: {runtimeClassName: gvisor}}}
  trouble: [refused, 'pod rejected: RuntimeClass "gvisor" not found']
  blamed: [a]
- name: a quota of CPU
  a: {template: {spec: {containers: [{name: default, resources: {requests: {cpu: 64}}}]}}}
  trouble: [refused, 'exceeded quota: q, requested: limits.memory=1Gi,requests.cpu=64, used: none']
  blamed: [a]
- name: a quota of pods
  a: {template: {spec: {containers: [{name: default, resources: {requests: {cpu: 64}}}]}}}
  trouble: [refused, 'exceeded quota: q, requested: pods=1, used: pods=3, limited: pods=3']
  blamed: []
- name: a sidecar with no limit
  a: {template: {spec: {containers: [{name: shipper, image: 'shipper:1'}]}}}
  trouble: [refused, 'failed quota: q: must specify limits.cpu for: app,shipper; limits.memory for: app']
  blamed: [a]
- name: a LimitRange
  a: {template: {spec: {containers: [{name: default, resources: {limits: {memory: 8Mi}}}]}}}
  trouble: [refused, 'maximum memory usage per Container is 4Mi, but limit is 8Mi']
  blamed: [a]
- name: Pod Security against a sidecar
  a: {template: {spec: {containers: [{name: shipper, image: 'shipper:1'}]}}}
  trouble: [refused, 'allowPrivilegeEscalation != false (containers "app", "shipper" must set it)']
  blamed: [a]
- name: Pod Security against the workload
  a: {template: {spec: {containers: [{name: shipper, image: 'shipper:1'}]}}}
  trouble: [refused, 'allowPrivilegeEscalation != false (container "app" must set it)']
  blamed: []
