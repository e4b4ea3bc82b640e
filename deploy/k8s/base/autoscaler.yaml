# The metric that asks for more pods wins. While the backlog cannot be read, CPU alone adds pods and none is removed.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: jurat-judge
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: jurat-judge}
  minReplicas: 2
  maxReplicas: 16
  metrics:
    - type: External
      external:
        metric: {name: jurat_gradings_backlog}
        target: {type: AverageValue, averageValue: "256"}
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 80}
  behavior:
    # A pod that leaves hands back the calls that outlast its grace, and they are paid for twice.
    scaleDown:
      stabilizationWindowSeconds: 600
      policies:
        - {type: Pods, value: 1, periodSeconds: 60}
