name: odel

x-environment: &environment
  ODEL_PROFILE: ${ODEL_PROFILE:-cpu}
  # A path in .env names a folder of the host, which the containers do not have.
  ODEL_DATA_DIR: /data
  ODEL_CACHE_DIR: /models/odel
  HF_HOME: /models/hub
  HF_TOKEN: ${HF_TOKEN:-}
  ODEL_SERVICE_TOKEN: ${ODEL_SERVICE_TOKEN:-}

x-service: &service
  init: true
  restart: unless-stopped
  # ODEL_DRAIN_S, and a little more.
  stop_grace_period: 70s
  env_file: [{ path: .env, required: false }]
  volumes: [models:/models]

# A service is healthy once its model has loaded. The first start downloads gigabytes.
x-health: &health
  interval: 15s
  timeout: 10s
  start_period: 30m

services:
  # It waits for no service: /health shows each one loading, and chat works as soon as llm does.
  gateway:
    <<: *service
    build: { context: ., dockerfile: gateway/Dockerfile }
    ports: ["127.0.0.1:${ODEL_PORT:-8000}:8000"]
    volumes: [data:/data, "${ODEL_AGENTS_DIR:-./agents}:/agents:ro"]
    environment:
      <<: *environment
      ODEL_HOST: 0.0.0.0
      ODEL_PORT: "8000"
      # Only because the port is published on loopback alone. Keys are demanded as soon as there is one.
      ODEL_ACCESS: ${ODEL_ACCESS:-open}
      ODEL_AGENTS_DIR: /agents
      ODEL_LLM_URL: ${ODEL_LLM_URL:-http://llm:8001}
      ODEL_VISION_URL: ${ODEL_VISION_URL:-http://vision:8002}
      ODEL_IMAGEGEN_URL: ${ODEL_IMAGEGEN_URL:-http://imagegen:8003}
      ODEL_TTS_URL: ${ODEL_TTS_URL:-http://tts:8004}
      ODEL_STT_URL: ${ODEL_STT_URL:-http://stt:8005}
      ODEL_RAG_URL: ${ODEL_RAG_URL:-http://rag:8006}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/ready')"]

  llm:
    <<: *service
    build: { context: ., dockerfile: services/llm/Dockerfile }
    environment: { <<: *environment, ODEL_LLM_PORT: "8001" }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8001/ready')"]

  vision:
    <<: *service
    build: { context: ., dockerfile: services/vision/Dockerfile }
    environment: { <<: *environment, ODEL_VISION_PORT: "8002" }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8002/ready')"]

  imagegen:
    <<: *service
    build: { context: ., dockerfile: services/imagegen/Dockerfile }
    environment: { <<: *environment, ODEL_IMAGEGEN_PORT: "8003" }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8003/ready')"]

  tts:
    <<: *service
    build: { context: ., dockerfile: services/tts/Dockerfile }
    environment: { <<: *environment, ODEL_TTS_PORT: "8004" }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8004/ready')"]

  stt:
    <<: *service
    build: { context: ., dockerfile: services/stt/Dockerfile }
    environment: { <<: *environment, ODEL_STT_PORT: "8005" }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8005/ready')"]

  rag:
    <<: *service
    build: { context: ., dockerfile: services/rag/Dockerfile }
    volumes: [models:/models, data:/data]
    environment: { <<: *environment, ODEL_RAG_PORT: "8006" }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8006/ready')"]

volumes:
  models:
  # One for the gateway and rag, so that `odel backup` in either container finds both.
  data:
