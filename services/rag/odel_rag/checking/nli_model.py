"""An entailment model in transformers' format."""

from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from odel.errors import Unavailable
from odel_rag.checking.entailment import Odds

# A premise is a few sentences, so this hardly cuts any but text that has no full stops.
_MOST_TOKENS = 384


class NliModel:
    def __init__(self, folder: Path, device: str) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
        self._model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32).to(device).eval()
        places = {name.lower(): place for place, name in self._model.config.id2label.items()}
        if "entailment" not in places:
            raise Unavailable(f"It is no entailment model: its labels are {', '.join(places)}.")
        # Some models only tell entailment from the rest.
        self._entailed, self._contradicted = places["entailment"], places.get("contradiction")

    @torch.inference_mode()
    def judge(self, premise: str, claim: str) -> Odds:
        pair = self._tokenizer(premise, claim, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt")
        odds = self._model(**pair.to(self._model.device)).logits[0].softmax(-1).tolist()
        return Odds(odds[self._entailed], 0 if self._contradicted is None else odds[self._contradicted])
