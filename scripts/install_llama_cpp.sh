#!/usr/bin/env bash
# Adds llama.cpp to an environment, where it is the quicker engine: install_llama_cpp.sh FOLDER EXTRAS
# Odel runs without it, so a failure is told and is no error.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=$1 extras=$2

if nvidia-smi --list-gpus >/dev/null 2>&1 ||
  "$venv/bin/python" -c 'from odel_llm.processor import *; exit(not (has_vnni() or has_llama_cpp()))'; then
  exit 0
fi
echo "llama.cpp is the quicker engine on this processor. Compiling it takes some minutes, once." >&2
if ! { command -v c++ >/dev/null && CMAKE_ARGS="-DLLAVA_BUILD=OFF ${CMAKE_ARGS:-}" scripts/install.sh "$venv" "$extras,gguf" --editable; }; then
  echo "It could not be compiled, so Odel will run more slowly. Install a C++ compiler, then run: $0 $*" >&2
fi
