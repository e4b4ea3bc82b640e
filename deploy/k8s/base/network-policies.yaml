apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-all
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
# The one way in. Every call needs a key.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: into-gateway
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: jurat-gateway}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 7410}, {port: 7411}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: into-settings
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: jurat-settings}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [jurat-gateway, jurat-diagnostics, jurat-judge, jurat-scheduler]
      ports: [{port: 7412}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-settings
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [jurat-gateway, jurat-diagnostics, jurat-judge, jurat-scheduler]
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: jurat-settings}
      ports: [{port: 7412}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: into-scheduler
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: jurat-scheduler}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [jurat-gateway, jurat-diagnostics, jurat-judge]
      ports: [{port: 7413}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-scheduler
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [jurat-gateway, jurat-diagnostics, jurat-judge]
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: jurat-scheduler}
      ports: [{port: 7413}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: into-judge
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: jurat-judge}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [jurat-gateway, jurat-diagnostics]
      ports: [{port: 7414}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-judge
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [jurat-gateway, jurat-diagnostics]
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: jurat-judge}
      ports: [{port: 7414}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: into-diagnostics
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: jurat-diagnostics}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: jurat-gateway}
      ports: [{port: 7415}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-diagnostics
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: jurat-gateway}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: jurat-diagnostics}
      ports: [{port: 7415}]
---
# To any address, because a cluster's resolver may be a pod, or a cache on the node.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-dns
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [jurat-gateway, jurat-settings, jurat-scheduler, jurat-judge, jurat-diagnostics, jurat-migrate]
  policyTypes: [Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
# The base cannot know where PostgreSQL and NATS are. An overlay adds `to`.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-postgres
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [jurat-settings, jurat-scheduler, jurat-diagnostics, jurat-migrate]
  policyTypes: [Egress]
  egress:
    - ports: [{port: 5432}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-nats
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [jurat-gateway, jurat-settings, jurat-scheduler, jurat-judge, jurat-diagnostics]
  policyTypes: [Egress]
  egress:
    - ports: [{port: 4222}]
---
# HTTPS to public addresses. A model server or proxy on a private network needs a policy of its own.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-vendors
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: jurat-judge}
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: {cidr: "2000::/3"}
      ports: [{port: 443}]
---
# OTLP over HTTP, into namespaces that carry this label.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-collector
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [jurat-gateway, jurat-settings, jurat-scheduler, jurat-judge, jurat-diagnostics]
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {jurat-telemetry: collector}
      ports: [{port: 4318}]
