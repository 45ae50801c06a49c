# Argo CD health checks for podtailor's resources. Without them it takes each to be healthy at once.
# This is a patch, so that the rest of the ConfigMap stays:
#
#   kubectl -n argocd patch configmap argocd-cm --patch-file config/gitops/argocd-cm.yaml
data:
  resource.customizations.health.podtailor.dev_Environment: &check |
    if obj.spec ~= nil and obj.spec.suspend == true then
      -- A sync wave waits for ever on Suspended, so not even the commit that resumes it would be applied.
      return {status = "Healthy", message = "Suspended: spec.suspend is true"}
    end

    -- A condition of an earlier generation says nothing about this one.
    local current = {}
    if obj.status ~= nil and obj.status.conditions ~= nil then
      for _, condition in ipairs(obj.status.conditions) do
        if condition.observedGeneration == obj.metadata.generation then
          current[condition.type] = condition
        end
      end
    end

    local function health(status, condition)
      return {status = status, message = condition.reason .. ": " .. (condition.message or "")}
    end
    if current.Stalled ~= nil and current.Stalled.status == "True" then
      return health("Degraded", current.Stalled)
    end
    if current.Ready == nil then
      return {status = "Progressing", message = "waiting for podtailor to report on this generation"}
    end
    return health(current.Ready.status == "True" and "Healthy" or "Progressing", current.Ready)
  resource.customizations.health.podtailor.dev_PodDefaults: *check
  resource.customizations.health.podtailor.dev_NamespacedPodDefaults: *check
