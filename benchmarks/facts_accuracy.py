"""How often deduplication is right, with the real local model, on model-labelled pairs that it was not developed on.

The threshold is chosen on one half of the pairs and measured on the other. The first run downloads the model.
"""

import random
import sys

from benchmarks.fact_pairs import DATA, KINDS, Pair, embed, precision_and_recall, report
from jurat_diagnostics.facts.similarity import THRESHOLD, Embedded, belongs, cosine_floor

PRECISION, RECALL = 0.95, 0.70
SEED = 0


def read_halves() -> tuple[list[Pair], list[Pair]]:
    _header, *lines = (DATA / "fact_pairs_test.tsv").read_text().splitlines()
    pairs = [Pair(*line.split("\t")) for line in lines]
    random.Random(SEED).shuffle(pairs)
    pairs.sort(key=lambda pair: KINDS.index(pair.kind))
    return pairs[::2], pairs[1::2]


def main() -> int:
    tuning, held_out = read_halves()
    model, vectors = embed(tuning + held_out)
    floor = cosine_floor(model)

    def merged(pairs: list[Pair], threshold: float) -> list[Pair]:
        def joins(fact: str, member: str) -> bool:
            members = [(member, vectors[member])]
            return belongs(Embedded(fact, vectors[fact]), members, lambda _: vectors, floor=floor, threshold=threshold)

        return [pair for pair in pairs if joins(pair.second, pair.first)]

    def margin(threshold: float) -> float:
        """To the nearer target. Recall varies about twice as much between samples, so its margin counts half."""
        precision, recall = precision_and_recall(tuning, merged(tuning, threshold))
        return min(precision - PRECISION, (recall - RECALL) / 2)

    # From the highest down, so that the most cautious of equal thresholds wins.
    threshold = max((step / 10 for step in range(40, -1, -1)), key=margin)
    print(f"{model}, {len(tuning + held_out)} pairs: threshold {threshold} chosen, {THRESHOLD} in use")
    report("tuning", tuning, merged(tuning, threshold))
    report("held out", held_out, merges := merged(held_out, threshold))
    precision, recall = precision_and_recall(held_out, merges)
    targets = {
        f"{PRECISION:.0%} precision": precision >= PRECISION,
        f"{RECALL:.0%} recall": recall >= RECALL,
        "no opposites merged": all(pair.kind != "opposite" for pair in merges),
    }
    for target, met in targets.items():
        print(f"target of {target}: {'met' if met else 'MISSED'}")
    return 0 if all(targets.values()) and threshold == THRESHOLD else 1


if __name__ == "__main__":
    sys.exit(main())
