# The services wait, not ready, until this has brought the tables up to date.
apiVersion: batch/v1
kind: Job
metadata:
  name: jurat-migrate
spec:
  backoffLimit: 4
  # A Job cannot be changed, so it goes away to let the next `apply` make a new one.
  ttlSecondsAfterFinished: 60
  template:
    metadata:
      labels: {app.kubernetes.io/name: jurat-migrate}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: migrate
          image: jurat
          command: [jurat, migrate, --wait, 5m]
          envFrom:
            - configMapRef: {name: jurat-config}
          env:
            - name: JURAT_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: jurat, key: JURAT_DATABASE_URL}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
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
