"""Calibration and rounding through the real loading code, on a small random checkpoint."""

import numpy as np
import pytest

from odel.serving.jobs import JobContext
from odel.settings import SharedSettings
from odel.wire.llm import CompletionRequest
from odel_llm import loader
from odel_llm.batching.network import Reading
from odel_llm.ov.blocks import Context
from odel_llm.ov.network import OpenVinoNetwork
from odel_llm.settings import LlmSettings
from tests.support import checkpoints

pytestmark = pytest.mark.models


def test_four_bits_are_made_once_are_smaller_and_give_nearly_the_same_scores(shared, tmp_path):
    sizes = {"hidden_size": 256, "intermediate_size": 1024, "num_attention_heads": 8, "initializer_range": 0.05}
    folder, cache = checkpoints.gemma(tmp_path / "gemma", "3", **sizes), tmp_path / "cache"
    own = SharedSettings(profile="tiny", cache_dir=cache)
    settings = LlmSettings(
        shared=own, model=str(folder), converter_dir=shared.cache_dir, engine="openvino", quantization="int4"
    )
    request = CompletionRequest(messages=[{"role": "user", "content": "Hi"}], max_tokens=4, temperature=0)
    for is_first in (True, False):
        loaded = loader.load(settings, (progress := []).append)
        usage = loaded.backend.complete(loaded.backend.prepare(request), request, JobContext()).usage
        loaded.close()
        assert (loaded.device, usage.completion_tokens) == ("cpu (OpenVINO int4)", 4)
        assert any("four bits" in line for line in progress) == is_first

    eight, four = (next(cache.glob(f"openvino-{precision}/*/openvino_model.bin")) for precision in ("int8", "int4"))
    assert four.stat().st_size < 0.65 * eight.stat().st_size
    assert {file.name for file in four.parent.iterdir()} == {"openvino_model.bin", "openvino_model.xml"}
    networks = [OpenVinoNetwork(file.parent, lambda _: 256) for file in (eight, four)]
    scores = [network.read([Reading(Context(), list(range(270, 350)), scored=80)])[0].ravel() for network in networks]
    assert np.corrcoef(scores)[0, 1] > 0.9
