apiVersion: apps/v1
kind: Deployment
metadata:
  name: llm
  namespace: odel
spec:
  # A rolling update would wait for a second GPU.
  strategy: { type: Recreate }
  template:
    spec:
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: main
          image: vllm/vllm-openai:v0.11.0
          command: [vllm, serve]
          args: [google/gemma-2-2b-it, --port=8001, --max-model-len=4096, --enable-prefix-caching]
          env:
            - name: VLLM_API_KEY
              valueFrom:
                secretKeyRef: { name: odel, key: ODEL_SERVICE_TOKEN }
            # The image has no account for this user id.
            - { name: HOME, value: /models }
            - { name: USER, value: odel }
          resources:
            requests: { nvidia.com/gpu: 1 }
            limits: { nvidia.com/gpu: 1 }
          # vLLM answers only once it has downloaded and loaded its model.
          startupProbe: { tcpSocket: null, httpGet: { path: /health, port: http }, failureThreshold: 360 }
          readinessProbe: { httpGet: { path: /health, port: http } }
          volumeMounts:
            - { name: shared-memory, mountPath: /dev/shm }
      volumes:
        - { name: shared-memory, emptyDir: { medium: Memory } }
