"""What a model's layers are fed as it works. The model writes the text itself, so no data set is needed or favoured."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import openvino

from odel.models.progress import Report
from odel.wire.llm import Message
from odel_llm.batching.network import Reading, shared_length
from odel_llm.ov.blocks import BLOCK_TOKENS, Context
from odel_llm.ov.network import OpenVinoNetwork
from odel_llm.prompting import Prompter

_CHATS, _MESSAGE_TOKENS, _CHAT_TOKENS = 32, 32, 160
_LARGEST_HALF = float(np.finfo(np.float16).max)


class _Watched(OpenVinoNetwork):
    def __init__(self, folder: Path, cache_tokens: int, layers: Sequence[str]) -> None:
        self._layers = layers
        super().__init__(folder, lambda _: cache_tokens)

    def inputs(self) -> list[np.ndarray]:
        """Of each layer in the last pass, a row for each token."""
        tensors = [self._request.get_output_tensor(number).data for number in range(1, len(self._layers) + 1)]
        return [tensor.reshape(-1, tensor.shape[-1]) for tensor in tensors]

    def _adapt(self, model: openvino.Model) -> None:
        super()._adapt(model)
        nodes = {node.get_friendly_name(): node for node in model.get_ops()}
        model.add_outputs([nodes[name].input_value(0) for name in self._layers])


def record_inputs(folder: Path, prompter: Prompter, files: dict[str, Path], report: Report) -> None:
    """Append to each layer's file the rows that it is fed, in float16. Together they are too large for memory."""
    opening, closing = _around_a_message(prompter)
    most_tokens = len(opening) + len(closing) + _CHAT_TOKENS + 2 * BLOCK_TOKENS
    network, chance = _Watched(folder, (_CHATS + 1) * most_tokens, list(files)), np.random.default_rng(0)

    def read(readings: list[Reading]) -> list[np.ndarray]:
        logits = network.read(readings)
        for file, rows in zip(files.values(), network.inputs(), strict=True):
            with file.open("ab") as stream:
                stream.write(rows.clip(-_LARGEST_HALF, _LARGEST_HALF).astype(np.float16).tobytes())
        return logits

    read([Reading(Context(), opening)])
    chats = [Context() for _ in range(_CHATS)]
    for chat in chats:
        network.cache.resume(chat, opening)
    # The model writes the user's part too. A random first token leads it to all sorts of subjects and languages.
    unread = [[int(token)] for token in chance.integers(network.vocabulary_size // 2, size=_CHATS)]
    end_of_turn = prompter.end_of_turn_token()
    for place in range(_CHAT_TOKENS):
        report(f"calibrating, once ({place / _CHAT_TOKENS:.0%})")
        logits = np.concatenate(read([Reading(*each, scored=1) for each in zip(chats, unread, strict=True)]))
        if end_of_turn is not None:
            logits[:, end_of_turn] = -np.inf
        sampled = (logits + chance.gumbel(size=logits.shape)).argmax(-1)
        unread = [closing if place == _MESSAGE_TOKENS else [int(token)] for token in sampled]


def _around_a_message(prompter: Prompter) -> tuple[list[int], list[int]]:
    one, other = (prompter.encode([Message(role="user", content=text)]) for text in "ab")
    return one[: shared_length(one, other)], one[len(one) - shared_length(one[::-1], other[::-1]) :]
