"""What Odel decides for a GPU. No card takes part: a script answers for nvidia-smi, and torch's answers are set."""

import os
from types import SimpleNamespace

import psutil
import pytest

from odel.cli.doctor.machine import hardware
from odel.cli.local import settings_of
from odel.models.devices import loading_options, pick_device
from odel.profiles import detect_profile
from odel.profiles.cards import Card
from odel.profiles.fitting import fit
from odel.services import SERVICES
from odel.settings import SharedSettings

GRANITE, GEMMA_4 = "ibm-granite/granite-3.3-2b-instruct", "google/gemma-4-E2B-it"
RTX_3070, RTX_4090 = "NVIDIA GeForce RTX 3070, 8192, 8.6", "NVIDIA GeForce RTX 4090, 24564, 8.9"
T4, GTX_1060 = "Tesla T4, 15360, 7.5", "NVIDIA GeForce GTX 1060, 6144, 6.1"


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=64 * 2**30, available=2**30))

    def install(*cards):
        listing = "\n".join(f"{number}, GPU-{number}abc, {card}" for number, card in enumerate(cards))
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{listing}'\n")
        (tmp_path / "nvidia-smi").chmod(0o755)

    return install


def without_a_token(service):
    return settings_of(service).choices()[-1]


@pytest.mark.parametrize(
    ("card", "model", "quantization", "on_the_processor"),
    [
        (RTX_4090, GEMMA_4, "none", []),
        ("NVIDIA GB10, [N/A], 12.1", GEMMA_4, "none", []),
        (T4, GRANITE, "nf4", ["vision", "rag"]),
        (RTX_3070, GRANITE, "nf4", ["vision", "stt", "rag"]),
        (GTX_1060, GRANITE, "none", ["llm", "vision", "stt", "rag"]),
    ],
)
def test_models_and_precision_follow_the_card(install, card, model, quantization, on_the_processor):
    install(card)
    assert (without_a_token("llm").model, without_a_token("llm").quantization) == (model, quantization)
    assert [name for name in SERVICES if name != "tts" and without_a_token(name).device == "cpu"] == on_the_processor


@pytest.mark.parametrize("capability", [(6, 1), (8, 6)])
def test_every_plan_fits_and_holds_only_real_settings(capability):
    fields = {name: {*type(settings_of(name)).model_fields, "gpu_gb"} for name in SERVICES}
    for gibibytes in range(1, 49):
        plan = fit(Card("card", gibibytes * 2**30, capability), SERVICES)
        assert plan.total_bytes < gibibytes * 2**30
        assert all(set(choice) <= fields[name] for name, choices in plan.choices.items() for choice in choices)


@pytest.mark.parametrize(
    "elsewhere",
    [("ODEL_SERVICES", "llm,stt"), ("ODEL_IMAGEGEN_URL", "http://node"), ("ODEL_IMAGEGEN_DEVICE", "cuda:1")],
)
def test_a_service_that_is_elsewhere_leaves_its_room_to_the_rest(install, monkeypatch, elsewhere):
    install(RTX_3070, RTX_3070)
    monkeypatch.setenv(*elsewhere)
    assert (without_a_token("llm").context_length, without_a_token("stt").device) == (8192, None)


def test_a_service_that_the_user_puts_on_the_card_shrinks_and_another_leaves(install, monkeypatch):
    install(GTX_1060)
    monkeypatch.setenv("ODEL_LLM_DEVICE", "cuda")
    assert (without_a_token("llm").quantization, without_a_token("imagegen").device) == ("nf4", "cpu")


def test_the_users_settings_stand(install, monkeypatch):
    install(RTX_3070)
    monkeypatch.setenv("ODEL_VISION_MODEL", "google/paligemma-3b-mix-224")
    monkeypatch.setenv("ODEL_LLM_QUANTIZATION", "none")
    monkeypatch.setenv("ODEL_STT_DEVICE", "cuda")
    llm, vision, stt = map(without_a_token, ["llm", "vision", "stt"])
    assert (llm.quantization, vision.quantization, vision.device, stt.device) == ("none", "nf4", None, "cuda")


@pytest.mark.parametrize(
    ("visible", "profile", "model"), [("1", "gpu", GEMMA_4), ("GPU-0", "gpu", GRANITE), ("", "cpu", GRANITE)]
)
def test_only_visible_cards_count(install, monkeypatch, visible, profile, model):
    install(RTX_3070, RTX_4090)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert (detect_profile(), without_a_token("llm").model) == (profile, model)


def test_doctor_gives_the_figures(install):
    install(RTX_3070)
    said = {finding.subject: finding.text for finding in hardware(SharedSettings(), SERVICES)}
    assert said["GPU"] == "NVIDIA GeForce RTX 3070, 8.6 GB, computes in bfloat16"
    assert said["cuda:0"] == "the profile's models take about 8.0 GB of its 8.6 GB"
    assert said["llm"] == f"up to 4.2 GB, for google/gemma-2-2b-it in four bits or {GRANITE} in four bits"
    assert said["stt"] == "runs on the processor, for lack of room on the card"


@pytest.mark.parametrize(("capability", "dtype"), [((6, 1), "float32"), ((7, 5), "float32"), ((8, 0), "bfloat16")])
def test_bfloat16_is_never_emulated(monkeypatch, capability, dtype):
    monkeypatch.setattr("torch.cuda.get_device_capability", {"cuda:1": capability}.get)
    options = loading_options("cuda:1", "nf4")
    assert {str(options["dtype"]), str(options["quantization_config"].bnb_4bit_compute_dtype)} == {f"torch.{dtype}"}


@pytest.mark.parametrize(("built_for", "used"), [(["sm_75", "sm_100"], False), (["sm_50", "sm_60", "sm_90a"], True)])
def test_a_pascal_card_is_used_only_by_a_torch_that_has_code_for_it(monkeypatch, caplog, built_for, used):
    answers = {"is_available": True, "get_arch_list": built_for, "get_device_capability": (6, 1), "get_device_name": ""}
    for name, answer in answers.items():
        monkeypatch.setattr(f"torch.cuda.{name}", lambda answer=answer: answer)
    assert (pick_device(None) == "cuda", "CUDA 12.6" in caplog.text) == (used, not used)


@pytest.mark.parametrize(
    ("supported", "has_cublas", "placed"),
    [
        ({"float32", "int8", "int8_float32", "float16"}, True, ("cuda", "float16")),
        ({"float32", "int8", "int8_float32"}, True, ("cuda", "int8_float32")),
        ({"float32"}, True, ("cuda", "float32")),
        ({"float16"}, False, ("cpu", "int8")),
    ],
)
def test_whisper_takes_a_type_that_the_card_supports(monkeypatch, supported, has_cublas, placed):
    from odel_stt import placement

    monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: 1)
    monkeypatch.setattr("ctranslate2.get_supported_compute_types", lambda *device: {("cuda", 0): supported}[device])
    monkeypatch.setattr(placement, "_load_cublas_12", lambda: has_cublas)
    found = placement.place(None)
    assert ((found.device, found.precision), found.remark is None) == (placed, has_cublas)
