"""The CPU engine: OpenVINO with int8 weights, continuous batching, a prefix cache and speculation."""

import os

# Merely importing OpenVINO reports to Intel otherwise. The converter's process inherits this.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
