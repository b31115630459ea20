# docker compose -f compose.yaml -f compose.gpu.yaml up
# Needs the NVIDIA Container Toolkit and a driver for CUDA 13.

x-gpu: &gpu
  # Each container leaves room on the card for the services that this lists.
  environment: { ODEL_PROFILE: gpu, ODEL_SERVICES: "${ODEL_SERVICES:-llm,vision,imagegen,tts,stt,rag}" }
  deploy:
    resources:
      reservations:
        devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

services:
  llm:
    <<: *gpu
    build: { args: { TORCH_BACKEND: cu130, EXTRAS: "llm,nf4" } }
  vision:
    <<: *gpu
    build: { args: { TORCH_BACKEND: cu130, EXTRAS: "vision,nf4" } }
  imagegen:
    <<: *gpu
    build: { args: { TORCH_BACKEND: cu130 } }
  # Its torch only converts the model, so the CPU build will do.
  stt:
    <<: *gpu
    build: { args: { EXTRAS: "stt,cuda12" } }
  rag:
    <<: *gpu
    build: { args: { TORCH_BACKEND: cu130 } }
