# The chart's values on the local cluster. All else stays as users get it.
image:
  pullPolicy: Never
excludeNamespaces: [e2e-excluded]
copies:
  secrets: [e2e-registry, e2e-key]
restarts:
  enabled: true
environments:
  dependencyKinds: [persistentvolumeclaims, services, databases.e2e.example.com, sites.e2e.example.com]
