apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: jurat
resources:
  - gateway.yaml
  - settings.yaml
  - scheduler.yaml
  - judge.yaml
  - diagnostics.yaml
  - migrate.yaml
  - autoscaler.yaml
  - network-policies.yaml
images:
  - name: jurat
    newTag: 0.1.0
# Every pod reads this. Its name ends in a hash of its values, so changing one rolls them all.
configMapGenerator:
  - name: jurat-config
    literals:
      - JURAT_EVAL_TIMEOUT_MS=1800000
      - JURAT_EVAL_TIMEOUT_CEILING_MS=2147483647
      - JURAT_SETTINGS_ADDRESS=dns:///jurat-settings:7412
      - JURAT_SCHEDULER_ADDRESS=dns:///jurat-scheduler:7413
      - JURAT_JUDGE_ADDRESS=dns:///jurat-judge:7414
      - JURAT_DIAGNOSTICS_ADDRESS=dns:///jurat-diagnostics:7415
      # The names under which browsers reach the Studio, besides localhost, separated by commas.
      - JURAT_STUDIO_HOSTS=
      # The autoscaler's target follows this number.
      - JURAT_JUDGE_MAX_CALLS=256
      # Has no effect until an OTLP endpoint is set. The backlog is reported this often.
      - OTEL_METRIC_EXPORT_INTERVAL=15000
