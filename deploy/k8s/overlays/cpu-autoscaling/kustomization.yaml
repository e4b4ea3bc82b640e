# For a cluster with no adapter for external metrics.
# `bases` and `patchesStrategicMerge` are the spellings that every kubectl reads, Debian 12's included.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
bases:
  - ../../base
patchesStrategicMerge:
  - autoscaler.yaml
