#!/usr/bin/env bash
# Writes the pinned versions again. Pass --upgrade to move them forward.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=.venv/bin:$PATH
compile=(uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate "$@")

"${compile[@]}" pyproject.toml --all-extras -o requirements/constraints.txt
converter=services/llm/odel_llm/ov/converter-requirements.txt
"${compile[@]}" requirements/converter.in --constraint <(grep -E '^(torch|openvino)==' requirements/constraints.txt) \
  -o "$converter"

# Which CUDA libraries torch needs, if any, depends on the build that each machine takes.
sed -i.bak -E '/^(nvidia-|cuda-|triton)/d' requirements/constraints.txt
# The converter uses the service's own torch and OpenVINO, and runs without torchvision.
sed -i.bak -E '/^(nvidia-|cuda-|triton|torch|openvino)/d' "$converter"
rm requirements/constraints.txt.bak "$converter.bak"
