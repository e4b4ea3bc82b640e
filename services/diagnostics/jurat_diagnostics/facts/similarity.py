"""When two facts count as the same: their embeddings are near, no rule keeps them apart, and they score high enough."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jurat_diagnostics.facts.advice import read_advice
from jurat_diagnostics.facts.stance import conflict, with_synonyms
from jurat_diagnostics.facts.vector_index import Vectors

# A model that was not measured has a cautious floor.
_FLOORS = {"all-minilm-l6-v2": 0.60}
_UNMEASURED = 0.80
# Without a bound on the mean, a chain of near neighbours would lead a cluster away from its subject.
_MEAN_SLACK = 0.1
_MEMBERS_SCORED = 3
_LEAST_IMPORTANCE = 0.05
_ALIGNED = 0.5


class Embedded(NamedTuple):
    text: str
    vector: Vectors


class Features(NamedTuple):
    """Of a pair of facts, in either order."""

    cosine: float
    lesser_gap: float
    greater_gap: float
    unmatched: float
    clash: float
    one_negated: float


# A logistic regression, fitted by `benchmarks/facts_weights.py`.
WEIGHTS = Features(cosine=5.9, lesser_gap=-4.06, greater_gap=-4.21, unmatched=-8.24, clash=-2.6, one_negated=-0.7)
INTERCEPT = 0.06
# Chosen by `benchmarks/facts_accuracy.py`.
THRESHOLD = 0.9

WordVectors = Callable[[Collection[str]], Mapping[str, Vectors]]


def cosine_floor(model: str) -> float:
    return next((value for name, value in _FLOORS.items() if name in model.lower()), _UNMEASURED)


def words_of(text: str) -> list[str]:
    return list(read_advice(text).spellings.values())


def belongs(
    fact: Embedded,
    members: Sequence[tuple[str, Vectors | None]],
    word_vectors: WordVectors,
    *,
    floor: float,
    threshold: float = THRESHOLD,
) -> bool:
    """Whether a wording joins a cluster, given each member's text and its vector, where that is known."""
    embedded = [Embedded(text, vector) for text, vector in members if vector is not None]
    cosines = np.array([member.vector @ fact.vector for member in embedded])
    if not embedded or cosines.max() < floor or cosines.mean() < floor - _MEAN_SLACK:
        return False
    advice = read_advice(fact.text)
    if any(conflict(advice, read_advice(text)) for text, _ in members):
        return False
    nearest = [embedded[at] for at in np.argsort(-cosines)[:_MEMBERS_SCORED] if cosines[at] >= floor]
    words = word_vectors({word for text, _ in (fact, *nearest) for word in words_of(text)})
    return any(INTERCEPT + np.dot(WEIGHTS, features(fact, member, words)) >= threshold for member in nearest)


def features(one: Embedded, other: Embedded, words: Mapping[str, Vectors]) -> Features:
    gaps, unmatched, clashes = zip(_cover(one, other, words), _cover(other, one, words), strict=True)
    return Features(
        cosine=float(one.vector @ other.vector),
        lesser_gap=min(gaps),
        greater_gap=max(gaps),
        unmatched=min(unmatched),
        clash=max(clashes),
        one_negated=read_advice(one.text).negated != read_advice(other.text).negated,
    )


def _cover(one: Embedded, other: Embedded, words: Mapping[str, Vectors]) -> tuple[float, float, float]:
    """How badly the other covers one fact, whose words each count by their nearness to the whole of it.

    The gap is the most by which a word that the other lacks is nearer to its own fact than to the other. It is followed
    by the share that has no counterpart, and the share whose counterpart is on the other side of a negation.
    """
    advice, other_advice = read_advice(one.text), read_advice(other.text)
    if not (advice.spellings and other_advice.spellings):
        return 1.0, 1.0, 0.0
    # A word without a vector counts as much as its whole fact, which errs toward keeping the two apart.
    own, others = (np.array([words.get(word, vector) for word in words_of(text)]) for text, vector in (one, other))
    signs, other_signs = (
        np.array([(word in read.favoured) - (word in read.rejected) for word in read.spellings])
        for read in (advice, other_advice)
    )
    meanings = (with_synonyms([word]) for word in advice.spellings)
    same = np.array([[word in meaning for word in other_advice.spellings] for meaning in meanings])
    likeness = np.maximum(same, own @ others.T)
    match = likeness.max(axis=1)
    importance = np.maximum(own @ one.vector, _LEAST_IMPORTANCE)
    clashes = (signs * other_signs[likeness.argmax(axis=1)] < 0) & (match > _ALIGNED)
    return (
        float((own @ (one.vector - other.vector))[~same.any(axis=1)].max(initial=0)),
        float(np.average(1 - match, weights=importance)),
        float(np.average(match * clashes, weights=importance)),
    )
