# What `make kyverno-check` draws a rule from: one of each list. Every pod and Deployment meets every policy.
# Some shapes are refused today. They are here so that they are compared as soon as they convert.
match:
  - {any: [{resources: {kinds: [Pod]}}]}
  - {any: [{resources: {kinds: [v1/Pod], namespaces: ["sh*"]}}]}
  - {any: [{resources: {kinds: [Pod], namespaces: [lab]}}, {resources: {kinds: [Pod], selector: {matchLabels: {tier: web}}}}]}
  - {all: [{resources: {kinds: [Pod], names: ["api-?", job]}}, {resources: {kinds: [Pod], operations: [CREATE]}}]}
  - {any: [{resources: {kinds: [Pod, Service], selector: {matchExpressions: [{key: tier, operator: NotIn, values: [db]}]}}}]}
  - {any: [{resources: {kinds: [Pod], selector: {matchLabels: {tier: "w*"}}}}, {resources: {kinds: [Pod], annotations: {mode: "?*"}}}]}
exclude:
  - null
  - null
  - {any: [{resources: {namespaces: [lab]}}, {resources: {names: [api-2]}}]}
  - {all: [{resources: {namespaces: [shop]}}, {resources: {selector: {matchLabels: {tier: db}}}}]}
  - {any: [{resources: {annotations: {mode: quiet}}}]}
matchWorkloads:
  - {any: [{resources: {kinds: [Deployment]}}]}
  - {any: [{resources: {kinds: [apps/v1/Deployment], names: ["site-*"]}}]}
  - {any: [{resources: {kinds: [Deployment, StatefulSet], namespaces: [shop]}}]}
  - {any: [{resources: {kinds: [apps.kruise.io/v1/Deployment, StatefulSet]}}, {resources: {kinds: [Deployment], names: [site]}}]}
excludeWorkloads:
  - null
  - {any: [{resources: {namespaces: [lab]}}]}
  - {any: [{resources: {names: [site]}}]}
exception:
  - null
  - null
  - null
  - {ruleNames: [first, autogen-first], match: {any: [{resources: {kinds: [Pod], namespaces: [lab]}}]}}
  - {ruleNames: ["*"], match: {any: [{resources: {namespaces: ["sh*"], kinds: [Pod, Deployment, StatefulSet, DaemonSet, Job, CronJob]}}]}}
  - {ruleNames: [second], match: {any: [{resources: {kinds: [Pod, Deployment], names: ["api-*", site]}}]}}
  - {ruleNames: ["*"], match: {any: [{resources: {kinds: [Pod, Deployment, StatefulSet, DaemonSet, Job, CronJob], selector: {matchLabels: {tier: web}}}}]}}
  - {ruleNames: ["*"], match: {any: [{resources: {kinds: [Pod, Deployment, StatefulSet, DaemonSet, Job, CronJob], names: ["site*"]}}]}}
preconditions:
  - null
  - {all: [{key: "{{ request.object.spec.automountServiceAccountToken || '' }}", operator: Equals, value: ""}]}
  - null
  - {all: [{key: "{{ request.object.spec.volumes[?secret] || `[]` | length(@) }}", operator: Equals, value: 0}]}
  - {all: [{key: "{{ length(request.object.spec.containers[?name == 'proxy']) }}", operator: GreaterThan, value: 0}]}
  - {all: [{key: "{{ request.object.kind }}", operator: AnyIn, value: [Pod, Deployment]}]}
  - null
  - {all: [{key: "{{ request.operation || 'BACKGROUND' }}", operator: AnyIn, value: [CREATE, UPDATE]}]}
  - {all: [{key: "{{ request.object.metadata.labels.tier || '' }}", operator: NotEquals, value: db}]}
  - {all: [{key: "{{ request.object.metadata.annotations.mode || '' }}", operator: Equals, value: ""}]}
  - any:
      - {key: "{{ request.object.metadata.labels.tier || '' }}", operator: AnyIn, value: [db, "w*"]}
      - {key: "{{ request.object.spec.hostPID || `false` }}", operator: Equals, value: true}
  - {all: [{key: "{{ request.object.spec.initContainers[] || `[]` | length(@) }}", operator: Equals, value: 0}]}
  - {all: [{key: quay.io, operator: AnyIn, value: "{{ images.containers.*.registry }}"}]}
mutate:
  - patchStrategicMerge: {metadata: {labels: {team: ours, +(owner): ours}}, spec: {nodeSelector: {pool: a}}}
  - patchStrategicMerge: {spec: {nodeSelector: {disk: null}, securityContext: {+(runAsUser): 7, fsGroup: 7}}}
  - patchStrategicMerge: {spec: {+(tolerations): [{key: default, operator: Exists}]}}
  - patchStrategicMerge: {spec: {+(imagePullSecrets): [{name: default}], +(hostname): given}}
  - patchStrategicMerge: {spec: {containers: [{(name): "*", securityContext: {+(runAsUser): 7}}]}}
  - patchStrategicMerge: {spec: {volumes: [{name: keys, $patch: delete}]}}
  - patchesJson6902: "- {op: replace, path: /spec/hostname, value: ours}"
  - foreach:
      - list: request.object.spec.volumes[]
        preconditions:
          all:
            - {key: "{{ element.keys(@) }}", operator: AnyIn, value: emptyDir}
            - {key: "{{ element.emptyDir.sizeLimit || '' }}", operator: Equals, value: ""}
        patchesJson6902: "- op: add\n  path: /spec/volumes/{{elementIndex}}/emptyDir/sizeLimit\n  value: 9Mi"
  - foreach:
      - list: request.object.spec.containers
        patchStrategicMerge:
          spec:
            containers:
              - name: "{{ element.name }}"
                image: "{{ regex_replace_all('^(localhost/|(?:[a-z0-9]+\\.)+[a-z0-9]+/)?(.*)$', '{{element.image}}', 'mirror.example.com/$2') }}"
  - patchStrategicMerge: {spec: {tolerations: [{key: spot, operator: Exists}], imagePullSecrets: [{name: ours}]}}
  - patchStrategicMerge: {spec: {dnsConfig: {options: [{name: ndots, value: "1"}]}, hostAliases: [{ip: 192.0.2.1, hostnames: [ours]}]}}
  - patchStrategicMerge: {spec: {containers: [{(name): "*", env: [{name: LEVEL, value: ours}], workingDir: /ours}]}}
  - patchStrategicMerge: {spec: {containers: [{(name): "!proxy", securityContext: {capabilities: {drop: [ALL]}}}]}}
  - patchStrategicMerge: {spec: {subdomain: ours, containers: [{(image): "quay.io/* | *jdk*", tty: true}]}}
  - patchStrategicMerge: {spec: {initContainers: [{(name): "?*", imagePullPolicy: Never}]}}
  - patchStrategicMerge: {spec: {containers: [{<(image): "quay.io/*"}], priorityClassName: ours}}
  - patchStrategicMerge: {metadata: {annotations: {evict: "true"}}, spec: {volumes: [{<(emptyDir): {}}]}}
  - patchStrategicMerge: {metadata: {labels: {(tier): web}}, spec: {containers: [{name: logs, image: "logs:1"}], volumes: [{name: logs, emptyDir: {}}]}}
  - patchStrategicMerge: {metadata: {annotations: {home: "{{ request.object.metadata.namespace }}/{{ request.object.metadata.labels.tier || 'none' }}"}}}
  - patchesJson6902: "- {op: add, path: /metadata/annotations/a.io~1b, value: c}\n- {op: remove, path: /spec/nodeSelector/disk}"
  - patchesJson6902: "- {op: add, path: /spec/tolerations/-, value: {key: spot, operator: Exists}}"
  - patchesJson6902: "- {op: add, path: /spec/securityContext, value: {runAsGroup: 7}}"
  - foreach:
      - list: request.object.spec.containers
        patchStrategicMerge: {spec: {containers: [{(name): "{{ element.name }}", resources: {requests: {+(cpu): 5m, +(memory): 5Mi}}}]}}
  - foreach:
      - list: request.object.spec.containers[]
        preconditions: {all: [{key: "{{ element.name }}", operator: NotEquals, value: proxy}]}
        patchesJson6902: "- op: add\n  path: /spec/containers/{{elementIndex}}/env/-\n  value: {name: IMAGE, value: '{{ element.image }}'}"
  - foreach:
      - list: request.object.spec.containers
        patchStrategicMerge:
          spec:
            containers:
              - name: "{{ element.name }}"
                image: 'mirror.example.com/{{ images.containers."{{ element.name }}".path }}:{{ images.containers."{{ element.name }}".tag }}'
# An init container's image is on the mirror already, and each image has a tag, since those are listed differences.
pods:
  - {metadata: {name: job, namespace: lab}, spec: {containers: [{name: app, image: "app:1"}]}}
  - metadata: {name: api-1, namespace: shop, labels: {tier: web, team: own, owner: own}}
    spec:
      nodeSelector: {pool: own, disk: ssd}
      tolerations: [{key: own, operator: Exists}]
      imagePullSecrets: [{name: own}]
      hostAliases: [{ip: 192.0.2.1, hostnames: [own]}, {ip: 192.0.2.2, hostnames: [own]}]
      volumes: [{name: tmp, emptyDir: {}}]
      containers:
        - {name: app, image: "quay.io/a/app:1", env: [{name: LEVEL, value: own}, {name: OWN, value: own}], resources: {requests: {cpu: "1"}}}
        - {name: proxy, image: "ghcr.io/a/proxy:1", securityContext: {capabilities: {drop: [NET_RAW]}}}
  - metadata: {name: api-2, namespace: shop, labels: {tier: db}, annotations: {mode: loud}}
    spec:
      hostname: own
      securityContext: {runAsUser: 1, fsGroup: 1}
      dnsConfig: {options: [{name: timeout, value: "1"}]}
      initContainers: [{name: setup, image: "mirror.example.com/setup:1"}]
      containers: [{name: app, image: "a/jdk:21", workingDir: /own, securityContext: {capabilities: {add: [CHOWN], drop: [KILL]}}}]
  - metadata: {name: api-3, namespace: shelf, annotations: {mode: quiet}}
    spec: {hostPID: true, automountServiceAccountToken: false, volumes: [{name: keys, secret: {secretName: keys}}], containers: [{name: app, image: "quay.io/app:2"}]}
  - metadata: {name: web, namespace: lab, labels: {tier: web}}
    spec: {nodeSelector: {disk: ssd}, containers: [{name: proxy, image: "proxy:1"}, {name: app, image: "app:1"}]}

  - metadata: {name: spelt-out, namespace: shop}
    spec: {containers: [{name: a, image: "docker.io/library/app:1"}, {name: b, image: "my-registry.io:5000/app:1"}]}
deployments:
  - name: site
    namespace: shop
    template:
      metadata: {labels: {tier: web}}
      spec: {hostname: own, volumes: [{name: tmp, emptyDir: {}}], containers: [{name: app, image: "quay.io/a/app:1"}, {name: proxy, image: "proxy:1"}]}
  - name: site-limited
    namespace: lab
    template:
      metadata: {labels: {tier: db, team: own}, annotations: {mode: loud}}
      spec: {nodeSelector: {disk: ssd}, containers: [{name: app, image: "app:1", resources: {limits: {memory: 1Gi}}}]}
# The only differences that may occur: in this pod and field, and only if `convert` has printed these words.
noted:
  - {pod: spelt-out, field: /image, note: a written library/}
  - {pod: site-limited, field: /requests/memory, note: with its own limit}
  - {pod: site-limited, field: /labels/team, note: keeps the labels that it has}
