apiVersion: apps/v1
kind: Deployment
metadata:
  name: imagegen
spec:
  selector:
    matchLabels: { app.kubernetes.io/component: imagegen }
  template:
    metadata:
      labels: { app.kubernetes.io/component: imagegen }
    spec:
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: main
          image: odel-imagegen
          ports: [{ name: http, containerPort: 8003 }]
          env: [{ name: ODEL_PROFILE, value: gpu }]
          resources:
            requests: { cpu: 1, memory: 8Gi, nvidia.com/gpu: 1 }
            limits: { nvidia.com/gpu: 1 }
---
apiVersion: v1
kind: Service
metadata:
  name: imagegen
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/component: imagegen }
  ports: [{ name: http, port: 8003 }]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: imagegen
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: imagegen }
  minReplicas: 1
  maxReplicas: 4
  metrics:
    # One drawing and one waiting.
    - type: Pods
      pods:
        metric: { name: odel_queue_depth }
        target: { type: AverageValue, averageValue: "2" }
  behavior:
    # A new replica takes minutes to load its model.
    scaleDown: { stabilizationWindowSeconds: 600 }
