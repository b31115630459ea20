apiVersion: apps/v1
kind: Deployment
metadata:
  name: stt
spec:
  selector:
    matchLabels: { app.kubernetes.io/component: stt }
  template:
    metadata:
      labels: { app.kubernetes.io/component: stt }
    spec:
      containers:
        - name: main
          image: odel-stt
          ports: [{ name: http, containerPort: 8005 }]
          resources:
            requests: { cpu: 1, memory: 3Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: stt
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/component: stt }
  ports: [{ name: http, port: 8005 }]
