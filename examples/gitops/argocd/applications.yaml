# Replace both repoURLs, and the image.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: syncpipeline
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/syncpipeline.git
    targetRevision: main
    path: charts/syncpipeline
    helm:
      valuesObject:
        image: { repository: registry.example.com/syncpipeline }
  destination:
    server: https://kubernetes.default.svc
    namespace: syncpipeline
  syncPolicy:
    automated: { prune: true, selfHeal: true }
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: pipelines
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/pipelines.git
    targetRevision: main
    path: logging
  destination:
    server: https://kubernetes.default.svc
    namespace: logging
  syncPolicy:
    automated: { prune: true, selfHeal: true }
    # The first sync may come before the CRD.
    retry: { limit: 10 }
    syncOptions: [CreateNamespace=true, SkipDryRunOnMissingResource=true, RespectIgnoreDifferences=true]
  # Only for a Deployment of yours that a scaleTargetRef names: the operator sets its replicas and three variables.
  ignoreDifferences:
    - group: apps
      kind: Deployment
      name: my-logstash
      managedFieldsManagers: [syncpipeline]
