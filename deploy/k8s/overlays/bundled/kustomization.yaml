# Jurat with a PostgreSQL and a NATS of its own, for a cluster that has nothing else installed.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: jurat
bases:
  - ../cpu-autoscaling
resources:
  - postgres.yaml
  - nats.yaml
patchesStrategicMerge:
  - narrower-egress.yaml
configMapGenerator:
  - name: jurat-config
    behavior: merge
    literals:
      - JURAT_NATS_URL=nats://jurat-nats:4222
