# The least that Argo CD's controller needs. It reads the two kinds without their schemas.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: applications.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {plural: applications, kind: Application}
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: appprojects.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {plural: appprojects, kind: AppProject}
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}
data:
  # Argo CD's own check fails a sync if it sees a CRD in its first moment, and the test allows no retry.
  resource.customizations.health.apiextensions.k8s.io_CustomResourceDefinition: |
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      if condition.type == "Established" and condition.status == "True" then
        return {status = "Healthy"}
      end
    end
    return {status = "Progressing"}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: none}
