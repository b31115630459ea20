# A machine that only draws: ODEL_SERVICE_TOKEN=… docker compose -f deploy/gpu-node/compose.yaml up
# Needs the NVIDIA Container Toolkit and a driver for CUDA 13.
name: odel-node

services:
  imagegen:
    build:
      context: ../..
      dockerfile: services/imagegen/Dockerfile
      args: { TORCH_BACKEND: cu130 }
    init: true
    restart: unless-stopped
    stop_grace_period: 70s
    ports: ["${ODEL_IMAGEGEN_PORT:-8003}:8003"]
    volumes: [models:/models]
    environment:
      ODEL_SERVICE_TOKEN: ${ODEL_SERVICE_TOKEN:?Set it to the gateway's}
      ODEL_PROFILE: gpu
      ODEL_IMAGEGEN_MODEL: ${ODEL_IMAGEGEN_MODEL:-}
      HF_TOKEN: ${HF_TOKEN:-}
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8003/ready')"]
      interval: 15s
      timeout: 10s
      start_period: 30m

volumes:
  models:
