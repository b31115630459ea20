"""How often true and false claims are cited, and what the check costs. It loads rag's models itself.

A set is one of benchmarks/sets/claims-*.jsonl, or WiCE as JSON Lines with `claim`, `passage` and `label`.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.evaluation.rows import Row, read_rows, share
from odel.settings import SharedSettings
from odel.wire.checking import CheckRequest, Passage
from odel_rag.checking.checker import Checker
from odel_rag.sentence_encoders import load
from odel_rag.settings import RagSettings

_TOTALS = dict.fromkeys(["close", "paraphrase"], "all true")
_TOTALS |= dict.fromkeys(["number", "unit", "date", "name", "role", "negation"], "all false")


def claims_in(rows: list[Row], others: int) -> Iterator[tuple[str, CheckRequest]]:
    """Each with its kind. The next rows' passages come along, since a search also brings some that do not help."""
    for place, row in enumerate(rows):
        shown = [rows[(place + step) % len(rows)] for step in reversed(range(others + 1))]
        passages = [
            Passage(text=each["passage"], title=each.get("title", ""), document=str(number))
            for number, each in enumerate(shown)
        ]
        for claim in row.get("claims") or [{"kind": row["label"], "claim": row["claim"]}]:
            # The gateway sends a sentence without its full stop.
            sentence, question = claim["claim"].removesuffix("."), claim.get("question", "")
            yield claim["kind"], CheckRequest(sentence=sentence, passages=passages, question=question)


def report(checker: Checker, claims: list[tuple[str, CheckRequest]], *, verbose: bool) -> None:
    verdicts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    seconds = []
    for kind, request in claims:
        began = time.process_time()
        verdict = checker.check(request).verdict
        seconds.append(time.process_time() - began)
        for group in filter(None, [kind, _TOTALS.get(kind)]):
            verdicts[group][verdict] += 1
        if verbose and (verdict == "supported") != (_TOTALS.get(kind) == "all true" or kind == "supported"):
            print(f"  {kind}, {verdict}: {request.sentence}")
    for kind, counts in sorted(verdicts.items()):
        cited, contradicted = (share(counts[each], counts.total()) for each in ("supported", "contradicted"))
        print(f"{kind:20} cited {cited:20} called contradicted {contradicted}")
    mean, median, high = statistics.mean(seconds), statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    words = statistics.mean(len(request.sentence.split()) for _, request in claims)
    print(f"CPU seconds a sentence of {words:.0f} words: mean {mean:.3f}, median {median:.3f}, 95% under {high:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--others", type=int, default=2, help="how many other passages come with a claim's own")
    parser.add_argument("--sample", type=int, help="so many rows of each set, always the same")
    parser.add_argument("--verbose", action="store_true", help="list the claims that were judged wrongly")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        loaded = load(RagSettings(shared=SharedSettings(data_dir=Path(folder))), lambda _: None)
        if loaded.detail:
            print(loaded.detail)
        for file in options.sets:
            rows = read_rows(file)
            if options.sample and options.sample < len(rows):
                rows = random.Random(0).sample(rows, options.sample)
            print(file.name)
            report(
                loaded.backend.checker,
                list(claims_in(rows, min(options.others, len(rows) - 1))),
                verbose=options.verbose,
            )


if __name__ == "__main__":
    main()
