apiVersion: apps/v1
kind: Deployment
metadata:
  name: llm
spec:
  selector:
    matchLabels: { app.kubernetes.io/component: llm }
  template:
    metadata:
      labels: { app.kubernetes.io/component: llm }
    spec:
      containers:
        - name: main
          image: odel-llm
          ports: [{ name: http, containerPort: 8001 }]
          resources:
            requests: { cpu: 2, memory: 8Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: llm
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/component: llm }
  ports: [{ name: http, port: 8001 }]
