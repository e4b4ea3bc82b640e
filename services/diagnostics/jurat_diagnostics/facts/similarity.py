"""When two facts count as the same."""

from collections.abc import Sequence

from jurat_diagnostics.facts.stance import differ_in_detail, opposed

# Chosen by `benchmarks/facts_accuracy.py`. A model that was not measured has a cautious threshold.
_THRESHOLDS = {"all-minilm-l6-v2": 0.71}
_UNMEASURED = 0.80
# Without a bound on the mean, a chain of near neighbours would lead a cluster away from its subject.
_MEAN_SLACK = 0.1


def threshold_for(model: str) -> float:
    return next((value for name, value in _THRESHOLDS.items() if name in model.lower()), _UNMEASURED)


def belongs(text: str, members: Sequence[tuple[str, float | None]], threshold: float) -> bool:
    """Whether a wording joins a cluster, given each member's text and its cosine similarity, where that is known."""
    similarities = [similarity for _, similarity in members if similarity is not None]
    return (
        bool(similarities)
        and max(similarities) >= threshold
        and sum(similarities) / len(similarities) >= threshold - _MEAN_SLACK
        and not any(opposed(text, member) or differ_in_detail(text, member) for member, _ in members)
    )
