apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: jurat-postgres
spec:
  serviceName: jurat-postgres
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: jurat-postgres}
  template:
    metadata:
      labels: {app.kubernetes.io/name: jurat-postgres}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 60
      containers:
        - name: postgres
          image: postgres:17.5-bookworm
          args: [-c, max_connections=200]
          ports:
            - {name: postgres, containerPort: 5432}
          env:
            - {name: POSTGRES_USER, value: jurat}
            - {name: PGDATA, value: /var/lib/postgresql/data/pgdata}
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: jurat, key: POSTGRES_PASSWORD}
          readinessProbe:
            exec: {command: [pg_isready, --host, 127.0.0.1, --username, jurat]}
            periodSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {cpu: "4", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: run, mountPath: /var/run/postgresql}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: run, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: jurat-postgres
spec:
  selector: {app.kubernetes.io/name: jurat-postgres}
  ports:
    - {name: postgres, port: 5432}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: into-postgres
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: jurat-postgres}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [jurat-settings, jurat-scheduler, jurat-diagnostics, jurat-migrate]
      ports: [{port: 5432}]
