apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  # One gateway to a data folder, even during an upgrade.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/component: gateway }
  template:
    metadata:
      labels: { app.kubernetes.io/component: gateway }
    spec:
      initContainers:
        # rag shares the volume, so that one backup holds everything. As a sidecar it outlasts the gateway's draining.
        - name: rag
          image: odel-rag
          restartPolicy: Always
          envFrom:
            - configMapRef: { name: settings }
            - secretRef: { name: odel }
          ports: [{ name: rag, containerPort: 8006 }]
          livenessProbe: { tcpSocket: { port: rag }, initialDelaySeconds: 60, periodSeconds: 20 }
          resources:
            requests: { cpu: 1, memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: models, mountPath: /models }
      containers:
        - name: main
          image: odel-gateway
          ports: [{ name: http, containerPort: 8000 }]
          env:
            - { name: ODEL_ACCESS, value: keys }
            # Headless services: the gateway sees each pod, loading or not, and chooses among them itself.
            - { name: ODEL_LLM_URL, value: "http://llm:8001" }
            - { name: ODEL_VISION_URL, value: "http://vision:8002" }
            - { name: ODEL_IMAGEGEN_URL, value: "http://imagegen:8003" }
            - { name: ODEL_TTS_URL, value: "http://tts:8004" }
            - { name: ODEL_STT_URL, value: "http://stt:8005" }
          resources:
            requests: { cpu: 500m, memory: 1Gi }
          volumeMounts:
            - { name: data, mountPath: /data }
      volumes:
        - name: data
          persistentVolumeClaim: { claimName: data }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 20Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: { app.kubernetes.io/component: gateway }
  ports: [{ name: http, port: 8000 }]
