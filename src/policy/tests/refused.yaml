# Policies that are refused, for the tests of `validate` and of the CRD. `atApply` marks those that the CRD's own rules
# refuse; the operator refuses the rest. A row with `template` has that as its template's spec, in one namespace.
- {path: spec.namespaces, says: namespaceSelector, atApply: true, spec: {}}
- {path: spec.namespaces, says: the list is empty, atApply: true, spec: {namespaces: []}}
- {path: spec.namespaces, says: never reach, atApply: true, spec: {namespaces: [shop, kube-system]}}
- {path: spec.namespaces, says: never reach, atApply: true, spec: {namespaces: [kube-node-lease]}}
- {path: spec.namespaces, says: not a namespace's name, atApply: true, spec: {namespaces: [Shop]}}
- path: spec.namespaceSelector.matchExpressions[0]
  says: values
  atApply: true
  spec: {namespaceSelector: {matchExpressions: [{key: team, operator: In}]}}
- path: spec.selector.matchExpressions[0]
  says: values
  atApply: true
  spec: {namespaces: [$NAMESPACE], selector: {matchExpressions: [{key: team, operator: Exists, values: [a]}]}}
- path: spec.selector.matchLabels
  says: not a valid
  atApply: true
  spec: {namespaces: [$NAMESPACE], selector: {matchLabels: {team: "a b"}}}
- {path: spec.webhook.failurePolicy, says: opted in, atApply: true, spec: {namespaceSelector: {}, webhook: &fail {failurePolicy: Fail}}}
- path: spec.webhook.failurePolicy
  says: opted in
  atApply: true
  spec: {namespaceSelector: {matchExpressions: [{key: team, operator: NotIn, values: [a]}]}, webhook: *fail}
- path: spec.webhook.failurePolicy
  says: opted in
  atApply: true
  spec: {namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: Exists}]}, webhook: *fail}
- {path: spec.webhook.timeoutSeconds, says: 1 to 10, atApply: true, spec: {namespaces: [$NAMESPACE], webhook: {timeoutSeconds: 11}}}
- {path: spec.template.spec.restartPolicy, says: the workload, atApply: true, template: {restartPolicy: Never}}
- {path: spec.template.spec.nodeName, says: nodeSelector, atApply: true, template: {nodeName: node}}
- {path: spec.template.spec.ephemeralContainers, says: kubectl debug, atApply: true, template: {ephemeralContainers: [{name: a}]}}
- {path: spec.template.spec.priority, says: priorityClassName, atApply: true, template: {priority: 0}}
- {path: spec.template.spec.preemptionPolicy, says: priorityClassName, atApply: true, template: {preemptionPolicy: Never}}
- {path: spec.template.spec.overhead, says: runtimeClassName, atApply: true, template: {overhead: {cpu: 1}}}
- path: spec.template.spec.initContainers[0]
  says: a name of its own
  atApply: true
  template: {initContainers: [{name: default-init, image: a, command: [b]}]}
- path: spec.template.spec.containers[0]
  says: a name of its own
  atApply: true
  template: {containers: [{name: primary, image: a, args: [b]}]}
- {path: "spec.template.spec.containers[0]", says: move it, atApply: true, template: {containers: [{name: default-init}]}}
- {path: "spec.template.spec.initContainers[0]", says: move it, atApply: true, template: {initContainers: [{name: primary}]}}
- {path: "spec.template.spec.containers[0]", says: no name, template: {containers: [{image: a}]}}
- {path: "spec.template.spec.containers[1]", says: also used, template: {containers: [{name: a}, {name: a}]}}
- {path: "spec.template.spec.containers[0]", says: not a valid container name, template: {containers: [{name: A_}]}}
- path: spec.template.spec.containers[0].readinessProbe
  says: no handler
  template: {containers: [{name: default, readinessProbe: {periodSeconds: 5}}]}
- path: spec.template.spec.containers[0].resources.limits.memory
  says: not a quantity
  template: {containers: [{name: default, resources: {limits: {memory: 1GB}}}]}
- {path: "spec.template.spec.containers[0].image", says: white space, template: {containers: [{name: a, image: "a:1\n"}]}}
- {path: spec.template.spec.serviceAccount, says: differ, template: {serviceAccount: a, serviceAccountName: b}}
- path: spec.template.metadata.labels
  says: no policy may set it
  spec: {namespaces: [$NAMESPACE], template: {metadata: {labels: {podtailor.dev/skip: "true"}}}}
- path: spec.template.metadata.annotations
  says: no policy may set it
  spec: {namespaces: [$NAMESPACE], template: {metadata: {annotations: {kubernetes.io/config.mirror: a}}}}
- {path: spec.podTemplate.name, says: not a valid name, spec: {namespaces: [$NAMESPACE], podTemplate: {name: Tasks}}}
- {path: "spec.excludeContainers[0]", says: cannot be, spec: {namespaces: [$NAMESPACE], excludeContainers: [istio_proxy]}}
- path: spec.template.spec.topologySpreadConstraints[0].matchLabelKeys
  says: keep one
  template: {topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {}, matchLabelKeys: [a, a]}]}
- path: spec.template.spec.affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution[0].podAffinityTerm.matchLabelKeys
  says: keep one
  template:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 1, podAffinityTerm: {topologyKey: zone, labelSelector: {}, matchLabelKeys: [a, a]}}
- {path: "spec.template.spec.volumes[0].image", says: name the image, template: {volumes: [{name: weights, image: {}}]}}
- {path: spec.match, says: the list is empty, atApply: true, spec: {namespaces: [$NAMESPACE], match: []}}
- {path: "spec.exclude[0]", says: everything would fit, atApply: true, spec: {namespaces: [$NAMESPACE], exclude: [{}]}}
- {path: "spec.match[0].spec.nodeSelecter", says: nodeSelector, spec: {namespaces: [$NAMESPACE], match: [{spec: {nodeSelecter: {a: b}}}]}}
- {path: "spec.match[0].metadata.labels.a", says: quote it, spec: {namespaces: [$NAMESPACE], match: [{metadata: {labels: {a: true}}}]}}
- {path: "spec.match[0].spec.containers", says: a list, spec: {namespaces: [$NAMESPACE], match: [{spec: {containers: {name: a}}}]}}
- {path: "spec.matchContainers[0].image", says: in a glob, spec: {namespaces: [$NAMESPACE], matchContainers: [{image: 'a\.b'}]}}
- {path: "spec.remove[0]", says: write it like, spec: {namespaces: [$NAMESPACE], remove: ["labels[a"]}}
- {path: "spec.remove[0]", says: "write nodeSelector[pool]", spec: {namespaces: [$NAMESPACE], remove: [nodeSelector.pool]}}
- {path: "spec.remove[0]", says: may need it, spec: {namespaces: [$NAMESPACE], remove: ["volumes[a].secret.secretName"]}}
- {path: "spec.remove[0]", says: say which containers, spec: {namespaces: [$NAMESPACE], remove: [containers.env]}}
- {path: "spec.remove[0]", says: allowOptOut, spec: {namespaces: [$NAMESPACE], remove: ["labels[podtailor.dev/skip]"]}}
- {path: "spec.images[0].from", says: begin with a host, spec: {namespaces: [$NAMESPACE], images: [{from: nginx, to: a.example.com}]}}
- {path: "spec.images[0].to", says: no tag, spec: {namespaces: [$NAMESPACE], images: [{from: quay.io, to: "a.example.com/b:1"}]}}
- {path: "spec.images[0].from", says: lies under, spec: {namespaces: [$NAMESPACE], images: [{from: quay.io/a, to: quay.io}]}}
- {path: "spec.variables[0]", says: nothing uses it, spec: {namespaces: [$NAMESPACE], variables: [{name: A, default: a}]}}
- path: spec.variables[0].from[0]
  says: exactly one
  atApply: true
  spec:
    namespaces: [$NAMESPACE]
    variables: [{name: A, from: [{podLabel: a, namespaceLabel: a}]}]
    template: {metadata: {labels: {a: $(A)}}}
- path: spec.override.spec.containers[0].command[0]
  says: through env
  spec: {namespaces: [$NAMESPACE], variables: [{name: A, default: a}], override: {spec: {containers: [{name: a, command: [$(A)]}]}}}
- {path: spec.override.spec.nodeName, says: nodeSelector, atApply: true, spec: {namespaces: [$NAMESPACE], override: {spec: {nodeName: a}}}}
- {path: "spec.remove[0]", says: cannot stand here, spec: {namespaces: [$NAMESPACE], variables: [{name: A, default: a}], remove: ["labels[$(A)]"]}}
- path: spec.rollout.namespaceSelector.matchExpressions[0]
  says: values
  atApply: true
  spec: {namespaces: [$NAMESPACE], rollout: {namespaceSelector: {matchExpressions: [{key: stage, operator: In}]}}}
