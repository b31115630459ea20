apiVersion: apps/v1
kind: Deployment
metadata:
  name: tts
spec:
  selector:
    matchLabels: { app.kubernetes.io/component: tts }
  template:
    metadata:
      labels: { app.kubernetes.io/component: tts }
    spec:
      containers:
        - name: main
          image: odel-tts
          ports: [{ name: http, containerPort: 8004 }]
          resources:
            requests: { cpu: 500m, memory: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: tts
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/component: tts }
  ports: [{ name: http, port: 8004 }]
