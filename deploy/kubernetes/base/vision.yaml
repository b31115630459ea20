apiVersion: apps/v1
kind: Deployment
metadata:
  name: vision
spec:
  selector:
    matchLabels: { app.kubernetes.io/component: vision }
  template:
    metadata:
      labels: { app.kubernetes.io/component: vision }
    spec:
      containers:
        - name: main
          image: odel-vision
          ports: [{ name: http, containerPort: 8002 }]
          resources:
            requests: { cpu: 1, memory: 3Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: vision
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/component: vision }
  ports: [{ name: http, port: 8002 }]
