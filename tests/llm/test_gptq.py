import numpy as np
import pytest

from odel_llm.ov.gptq import HIGHEST, LOWEST, rounded


def layer(seed, width):
    """Its inputs are correlated, and a few are far larger than the rest, as in a real model."""
    chance = np.random.default_rng(seed)
    inputs = chance.normal(size=(1200, 24)) @ chance.normal(size=(24, width)) + chance.normal(size=(1200, width))
    inputs[:, chance.integers(width, size=2)] *= 30
    return chance.normal(0, 0.02, (37, width)).astype(np.float32), inputs.astype(np.float32)


def values(result):
    return (result.codes * result.scales).reshape(len(result.codes), -1)


@pytest.mark.parametrize(("seed", "width"), [(0, 128), (1, 384), (2, 2304)])
def test_on_unseen_inputs_it_errs_less_than_half_as_much_as_plain_rounding(seed, width):
    weights, inputs = layer(seed, width)
    result = rounded(weights, inputs[:1000], 128)
    groups = weights.reshape(37, -1, 128)
    steps = np.abs(groups).max(-1, keepdims=True) / HIGHEST
    plain = (np.rint(groups / steps) * steps).reshape(weights.shape)
    calibrated, uncalibrated = (np.linalg.norm((each - weights) @ inputs[1000:].T) for each in (values(result), plain))
    assert calibrated < uncalibrated / 2
    assert (result.codes.min(), result.codes.max()) == (LOWEST, HIGHEST)
    assert (result.scales.astype(np.float16) == result.scales).all()


@pytest.mark.parametrize("silent", [slice(5, 9), slice(0, 200), slice(None)])
def test_weights_and_inputs_that_are_all_zero_do_no_harm(silent):
    weights, inputs = layer(0, 256)
    weights[3], inputs[:, silent] = 0, 0
    found = values(rounded(weights, inputs, 128))
    assert np.linalg.norm(found - weights) < 0.3 * np.linalg.norm(weights)
    assert not found[3].any()
