#!/usr/bin/env bash
# Makes a virtual environment with Odel and the given extras: install.sh FOLDER EXTRAS [uv pip install options]
set -euo pipefail
cd "$(dirname "$0")/.."
venv=$1 extras=$2
shift 2

# An environment that an unsuitable Python left behind is made again.
if ! { [ -x "$venv/bin/pip" ] && PYTHON=$venv/bin/python scripts/find_python.sh >/dev/null 2>&1; }; then
  python=$(scripts/find_python.sh)
  if [ -f "$venv/pyvenv.cfg" ]; then "$python" -m venv --clear "$venv"; else "$python" -m venv "$venv"; fi
fi
[ -x "$venv/bin/uv" ] || "$venv/bin/pip" install --quiet --constraint requirements/constraints.txt uv

# uv reads none of pip's settings, and a machine with a mirror or local wheels has usually told only pip.
[ -z "${PIP_INDEX_URL:-}" ] || export UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$PIP_INDEX_URL}
[ -z "${PIP_FIND_LINKS:-}" ] || export UV_FIND_LINKS=${UV_FIND_LINKS:-${PIP_FIND_LINKS// /,}}

# PyTorch's own index has the build that suits this machine; the default index has only the large CUDA one.
# "auto" goes by the driver alone, but the builds for CUDA 13 have no code for cards older than Turing.
capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | head -1) || true
case $capability in [56].* | 7.[02]) suited=cu126 ;; *) suited=auto ;; esac
backend=${TORCH_BACKEND:-$suited}
options=(--python "$venv" --constraint requirements/constraints.txt)
if UV_HTTP_RETRIES=0 "$venv/bin/uv" pip install "${options[@]}" --torch-backend "$backend" --dry-run --reinstall \
  --no-deps torch >/dev/null 2>&1; then
  options+=(--torch-backend "$backend")
else
  echo "PyTorch's own index is out of reach, so torch comes from the default one." >&2
fi
"$venv/bin/uv" pip install "${options[@]}" --compile-bytecode "$@" ".[$extras]"
