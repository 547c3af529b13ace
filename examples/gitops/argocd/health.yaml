# Teaches Argo CD the health of a SyncPipeline. Merge it into the existing ConfigMap:
#   kubectl -n argocd patch configmap argocd-cm --patch-file health.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.syncpipeline.dev_SyncPipeline: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for the operator to see this generation" }
    end

    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local function holds(name)
      return conditions[name] ~= nil and conditions[name].status == "True"
    end

    local annotations = obj.metadata.annotations or {}
    if obj.spec.suspend == true or annotations["syncpipeline.dev/suspend"] == "true" then
      return { status = "Suspended", message = "The operator changes nothing until the pipeline is resumed" }
    end
    if holds("Stalled") then
      return { status = "Degraded", message = conditions.Stalled.message }
    end
    if holds("Reconciling") then
      return { status = "Progressing", message = conditions.Reconciling.message }
    end
    -- KeepingUp is left out: a backlog is for an alert, and must not fail a sync.
    if holds("Ready") then
      return { status = "Healthy", message = conditions.Ready.message }
    end
    return { status = "Progressing", message = conditions.Ready and conditions.Ready.message or "Not ready yet" }
