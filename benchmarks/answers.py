"""Citations and correctness through /chat, on Dolly's closed_qa questions, with and without retrieval.

Needs a running Odel that holds Dolly's contexts: odel docs add -c dolly --dataset … --column context
"""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx

from benchmarks.evaluation.rows import share
from benchmarks.retrieval import closed_questions, context_id, dolly_options, read_dolly

_SHORTEST_KEY_WORD = 4


def key_words(text: str) -> set[str]:
    """Numbers and longer words."""
    return {word for word in re.findall(r"\w+", text.lower()) if word.isdigit() or len(word) >= _SHORTEST_KEY_WORD}


def holds_key_words(reply: str, row: dict[str, str]) -> bool:
    """At least half of those of the reference answer that the question does not give away."""
    expected = key_words(row["response"]) - key_words(row["instruction"]) or key_words(row["response"])
    return len(expected & key_words(re.sub(r"\[\d+\]", "", reply))) >= len(expected) / 2


def main() -> None:
    parser = dolly_options(__doc__)
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--collection", default="dolly")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--tokens", type=int, default=96, help="the longest reply")
    parser.add_argument("--at-once", type=int, default=4, help="how many questions are asked together")
    parser.add_argument("--no-baseline", action="store_true", help="skip the answers without retrieval")
    options = parser.parse_args()
    questions = closed_questions(read_dolly(options.dolly), options.half)[: options.count]
    client = httpx.Client(base_url=options.url, timeout=None, trust_env=False)

    def ask(row: dict[str, str], collections: list[str]) -> Any:
        fields = {"collections": collections, "max_tokens": options.tokens, "seed": 0, "stream": False}
        done = client.post("/chat", json={"message": row["instruction"], **fields}).raise_for_status().json()
        client.delete(f"/conversations/{done['conversation_id']}")
        return done

    def answers(collections: list[str]) -> Iterator[tuple[dict[str, str], Any]]:
        with ThreadPoolExecutor(options.at_once) as pool:
            yield from zip(questions, pool.map(lambda row: ask(row, collections), questions), strict=True)

    citing = correct = 0
    citations: list[bool] = []
    for row, done in answers([options.collection]):
        right = {source["number"] for source in done["sources"] if source["document_id"] == context_id(row)}
        cited = [int(number) in right for number in re.findall(r"\[(\d+)\]", done["text"])]
        if not cited or not all(cited):
            print(f"  {row['instruction']!r} gave {done['text']!r}; right: {right} of {len(done['sources'])}")
        citing += bool(cited)
        citations += cited
        correct += holds_key_words(done["text"], row)
    print(f"answers that cite             {share(citing, len(questions))}")
    print(f"citations of the right text   {share(sum(citations), len(citations))}")
    print(f"key words, with retrieval     {share(correct, len(questions))}")
    if not options.no_baseline:
        unaided = sum(holds_key_words(done["text"], row) for row, done in answers([]))
        print(f"key words, without retrieval  {share(unaided, len(questions))}")


if __name__ == "__main__":
    main()
