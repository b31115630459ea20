#!/usr/bin/env bash
# Prints a Python that Odel's libraries are built for: $PYTHON if that is set, or else the first on the path.
set -euo pipefail

refuse() {
  echo "$1" >&2
  exit 1
}

supported="Odel runs on Linux and on Macs with Apple silicon."
case "$(uname -s) $(uname -m)" in
  "Linux x86_64" | "Linux aarch64" | "Darwin arm64") ;;
  MINGW* | MSYS* | CYGWIN*) refuse "$supported On Windows, install it in WSL 2 or use Docker Compose." ;;
  "Darwin x86_64") refuse "$supported PyTorch is not built for Intel Macs: use Docker Compose." ;;
  *) refuse "$supported It needs an x86-64 or ARM64 processor, and this is $(uname -s) on $(uname -m)." ;;
esac

candidates=(python3 python3.14 python3.13 python3.12 python3.11)
[ -z "${PYTHON:-}" ] || candidates=("$PYTHON")
for python in "${candidates[@]}"; do
  case $("$python" --version 2>/dev/null) in "Python 3.1"[1-4].*) echo "$python" && exit ;; esac
done
refuse "Odel needs Python 3.11 to 3.14. Install one and, if it is not on the path, name it: PYTHON=/path/to/python make run"
