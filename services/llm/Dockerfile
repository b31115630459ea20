# Built from the repository's root: docker build -f services/llm/Dockerfile .
FROM python:3.11-slim AS build
ARG EXTRAS=llm
ARG TORCH_BACKEND=cpu
COPY . /src
RUN --mount=type=cache,target=/root/.cache UV_LINK_MODE=copy /src/scripts/install.sh /opt/odel "$EXTRAS"
# Built in, so that converting a model needs no package index.
RUN --mount=type=cache,target=/root/.cache UV_LINK_MODE=copy /opt/odel/bin/python -c \
    "from pathlib import Path; from odel_llm.ov.conversion import install_converter; install_converter(Path('/opt/odel/converter'))"

FROM python:3.11-slim
RUN useradd --uid 1000 --create-home odel && install -d -o odel -g odel /data /models
COPY --from=build /opt/odel /opt/odel
ENV PATH=/opt/odel/bin:$PATH ODEL_DATA_DIR=/data ODEL_CACHE_DIR=/models/odel HF_HOME=/models/hub ODEL_LLM_HOST=0.0.0.0
ENV ODEL_LLM_CONVERTER_DIR=/opt/odel/converter GLIBC_TUNABLES=glibc.malloc.hugetlb=1
USER 1000
EXPOSE 8001
CMD ["odel", "serve", "llm"]
