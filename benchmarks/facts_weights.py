"""Fits the weights by which two facts are scored, on the development pairs, and cross-validates them by subject.

The word rules were written with these pairs in view, so even the cross-validated figures flatter the method.
"""

from itertools import combinations, product

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.fact_pairs import DATA, Pair, embed, report
from jurat_diagnostics.facts.advice import read_advice
from jurat_diagnostics.facts.similarity import THRESHOLD, Embedded, Features, cosine_floor, features
from jurat_diagnostics.facts.stance import conflict

KIND_OF_MARK = {"~": "related", "!": "opposite"}


def read_subjects() -> dict[Pair, str]:
    """Each pair that a block implies, with the block's first fact."""
    subjects = {}
    for block in (DATA / "fact_pairs_development.txt").read_text().split("\n\n")[1:]:
        fact, *lines = block.splitlines()
        same = [fact, *(line[2:] for line in lines if line[0] == "=")]
        pairs = [Pair("paraphrase", *texts) for texts in combinations(same, 2)]
        pairs += [Pair(KIND_OF_MARK[line[0]], text, line[2:]) for text, line in product(same, lines) if line[0] != "="]
        subjects |= dict.fromkeys(pairs, fact)
    return subjects


def main() -> None:
    subjects = read_subjects()
    model, vectors = embed(list(subjects))
    scored = [
        pair
        for pair in subjects
        if vectors[pair.first] @ vectors[pair.second] >= cosine_floor(model)
        and not conflict(read_advice(pair.first), read_advice(pair.second))
    ]
    table = np.array([features(Embedded(a, vectors[a]), Embedded(b, vectors[b]), vectors) for _, a, b in scored])
    labels = [pair.kind == "paraphrase" for pair in scored]
    scaler, regression = StandardScaler(), LogisticRegression(C=0.3)
    pipeline = make_pipeline(scaler, regression).fit(table, labels)
    weights = regression.coef_[0] / scaler.scale_
    print("WEIGHTS =", Features(*weights.round(2).tolist()))
    print(f"INTERCEPT = {regression.intercept_[0] - weights @ scaler.mean_:.2f}")

    groups = [subjects[pair] for pair in scored]
    scores = cross_val_predict(pipeline, table, labels, groups=groups, cv=GroupKFold(10), method="decision_function")
    merges = [pair for pair, score in zip(scored, scores, strict=True) if score >= THRESHOLD]
    print(f"cross-validated, at the threshold {THRESHOLD}")
    written, written_merges = ([pair for pair in pairs if pair.first == subjects[pair]] for pairs in (subjects, merges))
    report("pairs with a block's first fact", written, written_merges)
    report("all pairs within a block", list(subjects), merges)


if __name__ == "__main__":
    main()
