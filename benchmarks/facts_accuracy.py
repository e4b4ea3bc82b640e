"""How often deduplication is right, with the real local model, on model-labelled pairs of facts.

The threshold is chosen on the tuning pairs and measured on those held out. The first run downloads the model.
"""

import argparse
import asyncio
import os
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from jurat_common.bus import Bus
from jurat_common.calls import DEFAULT_PROJECT, Caller, LocalPeers, bind_handlers
from jurat_common.database import open_database
from jurat_common.runtime import Runtime
from jurat_common.statistics import wilson
from jurat_common.v1.models_pb2 import EmbedRequest
from jurat_diagnostics.facts.similarity import belongs, threshold_for
from jurat_judge import service as judge

DATA = Path(__file__).with_name("data")
LABELS = {"=": "paraphrase", "~": "related", "!": "opposite"}
PRECISION, RECALL = 0.95, 0.70


class Pair(NamedTuple):
    first: str
    second: str
    label: str
    held_out: bool
    similarity: float = 0.0


def read_pairs(*, held_out: bool) -> list[Pair]:
    text = (DATA / f"fact_pairs_{'held_out' if held_out else 'tuning'}.txt").read_text()
    blocks = [block.splitlines() for block in text.split("\n\n")[1:]]
    return [Pair(fact, line[2:], LABELS[line[0]], held_out) for fact, *others in blocks for line in others]


async def with_similarities(pairs: list[Pair], provider: str) -> tuple[list[Pair], str]:
    texts = sorted({text for pair in pairs for text in pair[:2]})
    with TemporaryDirectory() as home:
        runtime = Runtime(db=open_database(None, Path(home)), bus=Bus(), peers=LocalPeers(), env=os.environ)
        peers = LocalPeers()
        peers.handlers = bind_handlers("judge", judge.create(runtime).handlers)
        embedded = await peers.call(EmbedRequest(provider=provider, texts=texts), Caller(project=DEFAULT_PROJECT))
    vectors = {text: vector.values for text, vector in zip(texts, embedded.vectors, strict=True)}

    def cosine(pair: Pair) -> float:
        return sum(a * b for a, b in zip(vectors[pair.first], vectors[pair.second], strict=True))

    return [pair._replace(similarity=cosine(pair)) for pair in pairs], embedded.model


def merged(pairs: list[Pair], threshold: float) -> list[Pair]:
    return [pair for pair in pairs if belongs(pair.second, [(pair.first, pair.similarity)], threshold)]


def precision_and_recall(pairs: list[Pair], merges: list[Pair]) -> tuple[float, float]:
    right = sum(pair.label == "paraphrase" for pair in merges)
    return right / max(len(merges), 1), right / sum(pair.label == "paraphrase" for pair in pairs)


def choose_threshold(pairs: list[Pair]) -> float:
    """The threshold that finds the most paraphrases while 98% of merges are right; the highest of equal ones."""
    scores = {step / 100: precision_and_recall(pairs, merged(pairs, step / 100)) for step in range(50, 100)}
    return max(scores, key=lambda threshold: (min(scores[threshold][0], 0.98), scores[threshold][1], threshold))


def report(name: str, pairs: list[Pair], merges: list[Pair]) -> None:
    precision, recall = precision_and_recall(pairs, merges)
    counts, totals = Counter(pair.label for pair in merges), Counter(pair.label for pair in pairs)
    shares = (("precision", wilson(precision, max(len(merges), 1))), ("recall", wilson(recall, totals["paraphrase"])))
    print(f"{name}:", ", ".join(f"{what} {r.value:.1%} ({r.low:.0%} to {r.high:.0%})" for what, r in shares))
    print("  merged:", ", ".join(f"{label} {counts[label]} of {totals[label]}" for label in LABELS.values()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="", help="a local model other than the default")
    parser.add_argument("--tune", action="store_true", help="list the tuning pairs' mistakes; leave the rest unseen")
    options = parser.parse_args()

    pairs = read_pairs(held_out=False) + ([] if options.tune else read_pairs(held_out=True))
    pairs, model = asyncio.run(with_similarities(pairs, f"local:{options.model}".rstrip(":")))
    tuning, held_out = ([pair for pair in pairs if pair.held_out is half] for half in (False, True))
    threshold = choose_threshold(tuning)
    print(f"{model}, {len(pairs)} pairs: threshold {threshold:.2f} chosen, {threshold_for(model):.2f} in use")
    report("tuning", tuning, merges := merged(tuning, threshold))
    if options.tune:
        for pair in tuning:
            if (pair in merges) != (pair.label == "paraphrase"):
                print(f"  {pair.label:10} {pair.similarity:.2f}  {pair.first}  |  {pair.second}")
        return 0

    report("held out", held_out, merges := merged(held_out, threshold))
    report("held out, by similarity alone", held_out, [pair for pair in held_out if pair.similarity >= threshold])
    precision, recall = precision_and_recall(held_out, merges)
    met = precision >= PRECISION and recall >= RECALL
    print(f"target of {PRECISION:.0%} precision and {RECALL:.0%} recall: {'met' if met else 'MISSED'}")
    return 0 if met and threshold == threshold_for(model) else 1


if __name__ == "__main__":
    sys.exit(main())
