# Applies the SyncPipelines in ./logging of the repository that Flux was bootstrapped from.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: pipelines
  namespace: flux-system
spec:
  interval: 10m
  # The first try may come before the CRD.
  retryInterval: 1m
  sourceRef: { kind: GitRepository, name: flux-system }
  path: ./logging
  prune: true
  # Flux reads Ready, Reconciling and Stalled by itself, so it needs no health check.
  wait: true
  # Moving a topic waits for the old pods, which get 10 minutes to stop.
  timeout: 15m
