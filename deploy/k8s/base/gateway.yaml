apiVersion: apps/v1
kind: Deployment
metadata:
  name: jurat-gateway
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: jurat-gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: jurat-gateway}
    spec:
      serviceAccountName: jurat-gateway
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      # 5 s for the endpoint to be withdrawn, then 20 s for calls in flight.
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: jurat-gateway}
      containers:
        - name: gateway
          image: jurat
          command: [jurat, service, gateway, --host, 0.0.0.0, --port, "7410"]
          ports:
            - {name: http, containerPort: 7410}
            - {name: grpc, containerPort: 7411}
          envFrom:
            - configMapRef: {name: jurat-config}
          env:
            - name: JURAT_INTERNAL_TOKEN
              valueFrom:
                secretKeyRef: {name: jurat, key: JURAT_INTERNAL_TOKEN}
            - name: JURAT_NATS_URL
              valueFrom:
                secretKeyRef: {name: jurat, key: JURAT_NATS_URL, optional: true}
            - name: JURAT_ADMIN_KEY
              valueFrom:
                secretKeyRef: {name: jurat, key: JURAT_ADMIN_KEY, optional: true}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 4
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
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
  name: jurat-gateway
spec:
  selector: {app.kubernetes.io/name: jurat-gateway}
  ports:
    - {name: http, port: 7410, targetPort: http, appProtocol: http}
    - {name: grpc, port: 7411, targetPort: grpc, appProtocol: grpc}
---
apiVersion: v1
kind: Service
metadata:
  name: jurat-gateway-grpc
spec:
  # Headless: a client resolves every ready pod and spreads its calls, where a cluster IP would pin it to one.
  clusterIP: None
  selector: {app.kubernetes.io/name: jurat-gateway}
  ports:
    - {name: grpc, port: 7411, targetPort: grpc, appProtocol: grpc}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: jurat-gateway
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: jurat-gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: jurat-gateway}
