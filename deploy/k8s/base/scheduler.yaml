apiVersion: apps/v1
kind: Deployment
metadata:
  name: jurat-scheduler
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: jurat-scheduler}
  template:
    metadata:
      labels: {app.kubernetes.io/name: jurat-scheduler}
    spec:
      serviceAccountName: jurat-scheduler
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      # Calls in flight get 20 s.
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: jurat-scheduler}
      containers:
        - name: scheduler
          image: jurat
          command: [jurat, service, scheduler, --host, 0.0.0.0, --port, "7413"]
          ports:
            - {name: grpc, containerPort: 7413}
          envFrom:
            - configMapRef: {name: jurat-config}
          env:
            - name: JURAT_INTERNAL_TOKEN
              valueFrom:
                secretKeyRef: {name: jurat, key: JURAT_INTERNAL_TOKEN}
            - name: JURAT_NATS_URL
              valueFrom:
                secretKeyRef: {name: jurat, key: JURAT_NATS_URL, optional: true}
            - name: JURAT_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: jurat, key: JURAT_DATABASE_URL}
          startupProbe:
            grpc: {port: 7413, service: liveness}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            grpc: {port: 7413}
            periodSeconds: 5
            timeoutSeconds: 4
          livenessProbe:
            grpc: {port: 7413, service: liveness}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: jurat-scheduler
spec:
  # Headless: a client resolves every ready pod and spreads its calls, where a cluster IP would pin it to one.
  clusterIP: None
  selector: {app.kubernetes.io/name: jurat-scheduler}
  ports:
    - {name: grpc, port: 7413, targetPort: grpc, appProtocol: grpc}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: jurat-scheduler
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: jurat-scheduler
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: jurat-scheduler}
