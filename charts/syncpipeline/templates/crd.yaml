{{- /*
A template, since Helm never upgrades a chart's crds/ folder. It is kept on uninstall, since deleting it would delete
every SyncPipeline and its pods. The file is a link to the repository's crds/, which `helm package` resolves.
*/ -}}
{{- if .Values.crd.install }}
{{- $crd := .Files.Get "files/syncpipelines.yaml" | fromYaml }}
{{- if not $crd.kind }}
{{- fail "files/syncpipelines.yaml is not the CRD: install from a checkout that keeps symbolic links, or from `helm package`" }}
{{- end }}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false,Prune=false" }}
{{- $_ := merge $crd.metadata (dict "annotations" $keep) }}
{{- toYaml $crd }}
{{- end }}
