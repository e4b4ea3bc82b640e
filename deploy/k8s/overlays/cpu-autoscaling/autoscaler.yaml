apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: jurat-judge
spec:
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 80}
