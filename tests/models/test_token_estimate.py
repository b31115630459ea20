"""The estimate for a server that counts no tokens, against a real tokenizer that splits digits, as Gemma's does."""

import base64
import json
import random
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from odel_gateway.upstream.estimate import estimated_tokens

pytestmark = pytest.mark.models


def test_the_estimate_errs_high_but_by_less_than_double():
    tokenizer = Tokenizer.from_file(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json"))
    chance = random.Random(0)
    texts = [
        "\n".join(f"2024-{chance.randint(1, 12):02}-17,{chance.uniform(1, 9999):.2f}" for _ in range(400)),
        " ".join(str(chance.randint(0, 99)) for _ in range(400)),
        json.dumps([{"id": chance.randbytes(16).hex(), "paid": True} for _ in range(50)], indent=2),
        base64.b64encode(chance.randbytes(2000)).decode(),
        Path(random.__file__).read_text(encoding="utf-8"),
        "The tenant shall return the flat in good order when the lease ends, and pay what is still owed.",
        "Арендатор обязуется вернуть квартиру в надлежащем состоянии по окончании срока аренды.",
        "承租人应在租赁期满时将房屋完好地交还给出租人。",
    ]
    ratios = [estimated_tokens(text) / len(tokenizer.encode(text).ids) for text in texts]
    assert 1 <= min(ratios) <= max(ratios) < 2, ratios
