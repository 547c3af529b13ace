# Replace the url and the image.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: syncpipeline
  namespace: flux-system
spec:
  interval: 1h
  url: https://git.example.com/platform/syncpipeline.git
  ref: { branch: main }
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: syncpipeline
  namespace: flux-system
spec:
  interval: 1h
  releaseName: syncpipeline
  targetNamespace: syncpipeline
  install: { createNamespace: true }
  chart:
    spec:
      chart: charts/syncpipeline
      reconcileStrategy: Revision
      sourceRef: { kind: GitRepository, name: syncpipeline }
  values:
    image: { repository: registry.example.com/syncpipeline }
