"""The baseline: transformers in float32, one token at a time."""

import time
from functools import cached_property
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.speed.sides import Reply
from odel.models.download import Download
from odel.models.hub import fetch_model
from odel.wire.llm import Message
from odel_gateway.agent.prompts import SYSTEM
from odel_llm.prompting import Prompter


class Plain:
    name = "plain loop"

    def __init__(self, model_name: str) -> None:
        self.model_name = model_name
        self.folder = fetch_model(Download(model_name), print)
        self._tokenizer: Any = AutoTokenizer.from_pretrained(self.folder)
        self.prompter = Prompter(self._tokenizer)

    @cached_property
    def _model(self) -> Any:
        return AutoModelForCausalLM.from_pretrained(self.folder, dtype=torch.float32)

    def prompt(self, message: str) -> list[int]:
        return self.prompter.encode([Message(role="system", content=SYSTEM), Message(role="user", content=message)])

    def tokens_of(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def chunks(self, text: str, size: int) -> list[list[int]]:
        """Each starts with the opening token, if the model has one."""
        opening, tokens = self._tokenizer.encode(""), self._tokenizer.encode(text, verbose=False)
        return [opening + tokens[start + len(opening) : start + size] for start in range(0, len(tokens), size)]

    def cut(self, text: str, tokens: int) -> str:
        return str(self._tokenizer.decode(self.tokens_of(text)[:tokens], clean_up_tokenization_spaces=False))

    @torch.inference_mode()
    def ask(self, message: str, reply: Reply, max_tokens: int, temperature: float) -> None:
        model, tokens, cache = self._model, torch.tensor([self.prompt(message)]), None
        reply.began, stop = time.perf_counter(), self.prompter.end_of_turn_token()
        while reply.tokens < max_tokens:
            output = model(input_ids=tokens, cache=cache, use_cache=True)
            tokens = torch.multinomial((output.logits[:, -1] / temperature).softmax(-1), 1)
            if tokens.item() == stop:
                return
            cache = output.past_key_values
            reply.add(self._tokenizer.decode(tokens[0]))
            reply.tokens += 1

    @torch.inference_mode()
    def log_probs(self, tokens: list[int], start: int) -> list[float]:
        scores = self._model(torch.tensor([tokens])).logits[0, start - 1 : -1].log_softmax(-1)
        return list(scores.gather(1, torch.tensor(tokens[start:])[:, None]).flatten().tolist())
