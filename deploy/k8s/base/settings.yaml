apiVersion: apps/v1
kind: Deployment
metadata:
  name: jurat-settings
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: jurat-settings}
  template:
    metadata:
      labels: {app.kubernetes.io/name: jurat-settings}
    spec:
      serviceAccountName: jurat-settings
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
            matchLabels: {app.kubernetes.io/name: jurat-settings}
      containers:
        - name: settings
          image: jurat
          command: [jurat, service, settings, --host, 0.0.0.0, --port, "7412"]
          ports:
            - {name: grpc, containerPort: 7412}
          envFrom:
            - configMapRef: {name: jurat-config}
            # Vendors' keys. The judge asks this service for the one that a call needs.
            - secretRef: {name: jurat-vendors, optional: true}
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
            - name: JURAT_SECRET_KEY
              valueFrom:
                secretKeyRef: {name: jurat, key: JURAT_SECRET_KEY}
          startupProbe:
            grpc: {port: 7412, service: liveness}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            grpc: {port: 7412}
            periodSeconds: 5
            timeoutSeconds: 4
          livenessProbe:
            grpc: {port: 7412, service: liveness}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 100m, memory: 192Mi}
            limits: {cpu: "2", memory: 512Mi}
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
  name: jurat-settings
spec:
  # Headless: a client resolves every ready pod and spreads its calls, where a cluster IP would pin it to one.
  clusterIP: None
  selector: {app.kubernetes.io/name: jurat-settings}
  ports:
    - {name: grpc, port: 7412, targetPort: grpc, appProtocol: grpc}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: jurat-settings
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: jurat-settings
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: jurat-settings}
