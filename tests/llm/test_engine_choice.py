import pytest

from odel.errors import BadSetting
from odel_llm import processor
from odel_llm.engine_choice import engines_to_try
from odel_llm.settings import LlmSettings

OPENVINO, LLAMA, TRANSFORMERS = "openvino", "llama.cpp", "transformers"


@pytest.mark.parametrize(
    ("machine", "user", "engines"),
    [
        ("cpu llama", {}, [OPENVINO, TRANSFORMERS]),
        ("cpu arm llama", {}, [LLAMA, OPENVINO, TRANSFORMERS]),
        ("cpu", {}, [OPENVINO, TRANSFORMERS]),
        ("mps arm llama", {}, [LLAMA, TRANSFORMERS]),
        ("mps arm", {}, [TRANSFORMERS]),
        ("cuda:1 llama", {}, [TRANSFORMERS]),
        ("cpu llama", {"quantization": "int4"}, [OPENVINO]),
        ("cpu arm llama", {"quantization": "int4"}, [LLAMA, OPENVINO]),
        ("cpu", {"quantization": "nf4"}, [TRANSFORMERS]),
        ("cpu", {"engine": TRANSFORMERS}, [TRANSFORMERS]),
        ("cpu llama", {"engine": OPENVINO}, [OPENVINO]),
        ("cpu", {"engine": LLAMA}, [LLAMA]),
        ("cpu", {"model": "a.GGUF"}, [LLAMA]),
    ],
)
def test_the_engine_follows_the_machine_unless_the_user_names_one(monkeypatch, machine, user, engines):
    device, *features = machine.split()
    monkeypatch.setattr(processor, "is_x86", lambda: "arm" not in features)
    monkeypatch.setattr(processor, "has_llama_cpp", lambda: "llama" in features)
    assert engines_to_try(LlmSettings(**user), device) == engines


@pytest.mark.parametrize(
    "user",
    [
        {"model": "a.gguf", "engine": OPENVINO},
        {"model": "a.gguf", "quantization": "int4"},
        {"engine": TRANSFORMERS, "quantization": "int4"},
    ],
)
def test_settings_that_rule_each_other_out_are_refused(user):
    with pytest.raises(BadSetting, match="ODEL_LLM_"):
        engines_to_try(LlmSettings(**user), "cpu")


@pytest.mark.parametrize(
    ("machine", "user", "fetched"),
    [
        ("x86", {}, False),
        ("x86", {"quantization": "int4"}, False),
        ("x86", {"engine": LLAMA}, True),
        ("arm", {}, True),
        ("arm", {"model": "a.gguf"}, False),
    ],
)
def test_llama_cpps_converter_is_pulled_only_where_it_will_be_used(monkeypatch, machine, user, fetched):
    fetches = []
    monkeypatch.setattr(processor, "is_x86", lambda: machine == "x86")
    monkeypatch.setattr(processor, "has_llama_cpp", lambda: True)
    monkeypatch.setattr("odel_llm.llama.conversion.llama_cpp_source", lambda *given: fetches.append(given))
    monkeypatch.setattr("odel_llm.ov.conversion.install_converter", lambda *_: None)
    LlmSettings(**user).install_tools(print)
    assert bool(fetches) == fetched


def test_a_cap_on_the_instructions_hides_those_above_it(monkeypatch):
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: {"avx512_vnni": True, "avx512_bf16": True})
    monkeypatch.delenv("ONEDNN_MAX_CPU_ISA", raising=False)
    assert (processor.has_vnni(), processor.has_bfloat16()) == (True, True)
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "avx2")
    assert (processor.has_vnni(), processor.has_bfloat16()) == (False, False)
