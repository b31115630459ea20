"""Odel through /chat beside llama-server, taking turns on the same prompts.

It starts an Odel of its own unless one is running. It builds llama.cpp and converts Odel's model for it, once, which
takes cmake, a C++ compiler and some minutes.
"""

import argparse
import json
import random
import secrets
import statistics
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks.speed import own_odel, precision, turns
from benchmarks.speed.figures import spread
from benchmarks.speed.llama_cpp import LlamaCpp
from benchmarks.speed.plain import Plain
from benchmarks.speed.rows import ROWS, Trial
from benchmarks.speed.sides import OdelSide, Peer, Side
from odel.client import Odel
from odel.errors import Unavailable

_PARAGRAPH_CHARACTERS = range(500, 1000)
_PARAGRAPHS_SCORED = 12
_OWN_PEERS = ("Q8_0", "Q4_K_M")
_FOUR_BITS = ("int4", "ODEL_LLM_QUANTIZATION=int4")
_NO_DRAFT = ("int4, no draft", "ODEL_LLM_QUANTIZATION=int4 ODEL_LLM_DRAFT=none")
_DOCS = Path(__file__).parents[2] / "docs"
_USUAL_ROWS = ["decoding", "prefill", "streams", "first-token", "documents", "peer-perplexity"]
_NAMES = [*ROWS, "peer-perplexity", "perplexity", "documents", "speech", "conversation"]


def own_paragraphs() -> list[str]:
    """Prose from Odel's manual, so that no file need be fetched."""
    blocks = (block for page in sorted(_DOCS.glob("*.md")) for block in page.read_text(encoding="utf-8").split("\n\n"))
    return [" ".join(block.split()) for block in blocks if block[:1].isalpha() and 250 <= len(block) < 1000]


def read_paragraphs(file: Path, field: str) -> list[str]:
    lines = file.read_text(encoding="utf-8").split("\n")
    texts = (json.loads(line)[field] for line in lines if line.strip()) if file.suffix == ".jsonl" else lines
    return list(dict.fromkeys(text for text in texts if len(text) in _PARAGRAPH_CHARACTERS))


def compare(name: str, servers: list[Side], plain: Plain, paragraphs: list[str], options: argparse.Namespace) -> None:
    row = ROWS[name]
    sides = [*servers, plain] if row.with_plain_loop and options.plain else servers
    found: dict[str, list[float]] = {side.name: [] for side in sides}
    for _ in range(options.rounds):
        seed = secrets.randbits(32)
        for side in sides:
            found[side.name].append(row.measure(Trial(side, plain, paragraphs, options.tokens, random.Random(seed))))
    print(row.title)
    odels = statistics.median(found[servers[0].name])
    for side_name, values in found.items():
        print(f"  {side_name:16}{spread(values):28}Odel's is {odels / statistics.median(values):.2f} times this")


def parsed_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("make bench", description=__doc__)
    pair: dict[str, Any] = {"nargs": 2, "action": "append", "default": [], "metavar": ("NAME", "URL")}
    parser.add_argument("--url", help="the gateway")
    parser.add_argument("--peer", help="a running llama-server, in place of the two that are built", **pair)
    parser.add_argument("--odel", help="another Odel", **pair)
    variant: dict[str, Any] = pair | {"metavar": ("NAME", "'SETTING=VALUE …'")}
    parser.add_argument("--variant", help="an Odel to start beside it; by default two in four bits", **variant)
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2, as on a CPU without VNNI")
    parser.add_argument("--plain", action="store_true", help="also time a float32 transformers loop")
    parser.add_argument("--rows", nargs="+", choices=_NAMES, default=_USUAL_ROWS)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--tokens", type=int, default=128, help="the longest reply")
    parser.add_argument("--text", type=Path, help="JSON Lines, or a paragraph on each line; by default Odel's manual")
    parser.add_argument("--field", default="context", help="the field of each JSON line that holds its text")
    return parser.parse_args()


def started_odel(settings: dict[str, str], running: ExitStack) -> Odel:
    folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
    stack = running.enter_context(own_odel.started(folder, settings))
    port = settings.get("ODEL_PORT")
    odel = running.enter_context(Odel(port and f"http://127.0.0.1:{port}"))
    own_odel.until_loaded(odel, stack, own_odel.NAMES)
    return odel


def running_odel(options: argparse.Namespace, settings: dict[str, str], running: ExitStack) -> Odel:
    odel = running.enter_context(Odel(options.url))
    try:
        odel.health()
    except Unavailable:
        if options.url:
            raise
        return started_odel(settings, running)
    if options.avx2:
        raise SystemExit("--avx2 must start Odel itself. Stop the one that is running.")
    return odel


def main() -> None:
    options = parsed_options()
    paragraphs = read_paragraphs(options.text, options.field) if options.text else own_paragraphs()
    is_compared = bool(set(options.rows) & set(ROWS))
    capped = {"ONEDNN_MAX_CPU_ISA": "AVX2", **LlamaCpp(only_avx2=True).libraries} if options.avx2 else {}
    with ExitStack() as running:
        odel = running_odel(options, capped, running)
        llm = odel.health().services["llm"]
        if not (llm.model and (device := llm.device)):
            raise SystemExit(f"llm is not ready: {llm}")
        plain = Plain(llm.model)
        print(
            f"{llm.model} on {device}; median (range) of {options.rounds}. Memory reads at {precision.memory_speed()}"
        )
        servers: list[Side] = [OdelSide("Odel", odel)]
        servers += [OdelSide(name, running.enter_context(Odel(url))) for name, url in options.odel]
        usual_variants = [_FOUR_BITS, _NO_DRAFT] if "OpenVINO" in device else [_FOUR_BITS]
        for name, changes in (options.variant or usual_variants) if is_compared else ():
            settings = capped | own_odel.beside_another() | dict(change.split("=", 1) for change in changes.split())
            servers.append(OdelSide(name, started_odel(settings, running)))
        servers += [Peer(*peer) for peer in options.peer]
        if is_compared and not options.peer:
            llama = LlamaCpp(only_avx2=options.avx2)
            files = {name: llama.converted(llm.model, plain.folder, name) for name in _OWN_PEERS}
            servers += [Peer(name, running.enter_context(llama.serving(file))) for name, file in files.items()]
        alone: dict[str, Callable[[], Iterable[str]]] = {
            "peer-perplexity": lambda: precision.beside_the_peer(plain, paragraphs, _OWN_PEERS),
            "perplexity": lambda: [precision.beside_float32(plain, paragraphs[:_PARAGRAPHS_SCORED])],
            "documents": lambda: turns.documents(odel, paragraphs, options.rounds),
            "speech": lambda: turns.speech(odel),
            "conversation": lambda: turns.conversation(odel, options.tokens),
        }
        # The system message is then in every side's cache, as it is after a first message.
        for side in servers:
            Trial(side, plain, paragraphs, 1, random.Random()).ask("Hello")
        for name in options.rows:
            if name in ROWS:
                compare(name, servers, plain, paragraphs, options)
            else:
                print(*alone[name](), sep="\n")


if __name__ == "__main__":
    main()
