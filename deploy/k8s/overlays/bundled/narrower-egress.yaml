apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-postgres
spec:
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: jurat-postgres}
      ports: [{port: 5432}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-nats
spec:
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: jurat-nats}
      ports: [{port: 4222}]
