"""Citations with the real entailment model, and rag without it."""

import pytest

from odel.wire.checking import CheckRequest, Passage
from odel_rag.settings import RagSettings

pytestmark = pytest.mark.models

LEASE = "No animals may be kept on the premises. The landlord pays for the boiler. The tenant pays for electricity."


def load(shared, **settings):
    from odel_rag.sentence_encoders import load

    return load(RagSettings(shared=shared, **settings), lambda _: None)


def verdict(loaded, sentence, passage, question=""):
    request = CheckRequest(sentence=sentence, passages=[Passage(text=passage)], question=question)
    return loaded.backend.checker.check(request).verdict


def test_a_paraphrase_is_backed_and_its_opposite_is_contradicted(shared):
    loaded = load(shared)
    cases = {
        ("Take 15 mg", "Take 1.5 mg", "What is the dose?"): "contradicted",
        ("Take 1.5 milligrams", "Take 1.5 mg", "What is the dose?"): "supported",
        ("Pets are allowed", "Pets are not allowed"): "contradicted",
        ("No, pets are not allowed", LEASE): "supported",
        ("The landlord", LEASE, "Who pays for the boiler?"): "supported",
        ("The tenant", LEASE, "Who pays for the boiler?"): "contradicted",
        ("The capital of France is Paris", LEASE): "unsupported",
        ("It has 159 rows", "staff.csv is a table with 159 rows of data and 3 columns."): "supported",
    }
    assert ({case: verdict(loaded, *case) for case in cases}, loaded.detail) == (cases, None)


@pytest.mark.parametrize(
    ("model", "cause"),
    [("no such/model!", "neither a folder nor a hub id"), (RagSettings().reranker, "no entailment model")],
)
def test_rag_runs_without_the_model_and_says_why(shared, model, cause):
    loaded = load(shared, entailment_model=model)
    assert ("words alone" in loaded.detail, cause in loaded.detail) == (True, True)
    assert verdict(loaded, "The landlord pays for the boiler", LEASE) == "supported"
