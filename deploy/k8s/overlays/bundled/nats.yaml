# One server and no storage: events only make things prompt, and the services poll while it is away.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: jurat-nats
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: jurat-nats}
  template:
    metadata:
      labels: {app.kubernetes.io/name: jurat-nats}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nats
          image: nats:2.11.6-alpine
          command: [nats-server, --http_port, "8222"]
          ports:
            - {name: nats, containerPort: 4222}
          readinessProbe:
            httpGet: {path: /healthz, port: 8222}
          livenessProbe:
            httpGet: {path: /healthz, port: 8222}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {cpu: "1", memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: jurat-nats
spec:
  selector: {app.kubernetes.io/name: jurat-nats}
  ports:
    - {name: nats, port: 4222}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: into-nats
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: jurat-nats}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [jurat-gateway, jurat-settings, jurat-scheduler, jurat-judge, jurat-diagnostics]
      ports: [{port: 4222}]
