"""Tells when two facts that embed closely still give different advice.

Every rule errs toward keeping two facts apart: that costs a little weight, while a wrong merge lends one piece of
advice the weight of its opposite.
"""

import re
from collections.abc import Iterable

from jurat_diagnostics.facts import lexicon
from jurat_diagnostics.facts.advice import Advice

_NAME = re.compile(r"^--?\w|^\.\w|\w[_./=]\w|\d")
_SHORTEST_ROOT = 3
_PHRASE_WORDS = 2


def with_synonyms(words: Iterable[str]) -> frozenset[str]:
    own = frozenset(words)
    return own.union(*(same for same in lexicon.SYNONYMS if not same.isdisjoint(own)))


def conflict(one: Advice, other: Advice) -> bool:
    """Whether the two must stay apart, however alike they are otherwise."""
    rules = (_rejects, _has_antonym, _reverses_order, _names_another, _exchanges_a_word)
    return one.permits != other.permits or any(rule(one, other) or rule(other, one) for rule in rules)


def _targets_favoured(one: Advice, other: Advice) -> bool:
    return bool(with_synonyms(one.targets - one.favoured) & (other.favoured - other.rejected - one.favoured))


def _rejects(one: Advice, other: Advice) -> bool:
    if _targets_favoured(one, other):
        # "Don't put logic in views; use services" and "logic belongs in services, not views" reject the same.
        agree = one.favoured and other.targets & (one.rejected - one.favoured)
        return not agree or _targets_favoured(other, one)
    if not one.rejected or (other.rejected and (other.favoured or not one.favoured)):
        return False
    # Against a text that only favours or only rejects, what counts is which half of this one it repeats.
    repeated = with_synonyms(other.favoured | other.rejected)
    of_rejected, of_favoured = (
        len(half & repeated) for half in (one.rejected - one.favoured, one.favoured - one.rejected)
    )
    return not of_rejected if other.rejected else of_rejected >= min(of_favoured, _PHRASE_WORDS)


def _has_antonym(one: Advice, other: Advice) -> bool:
    own, others = one.tokens - other.tokens - one.reasons, other.tokens - one.tokens - other.reasons
    roots = {word for word in others & other.spellings.keys() if len(word) >= _SHORTEST_ROOT}
    pairs = [(prefix + root, root) for root in roots for prefix in lexicon.NEGATIVE_PREFIXES if prefix + root in own]
    for first, second in lexicon.ANTONYMS:
        if first.isdisjoint(other.tokens) and second.isdisjoint(one.tokens):
            pairs += [(word, antonym) for word in first & own for antonym in second & others]
    # "Use absolute imports" and "never use relative imports" agree.
    return any((word in one.rejected) == (antonym in other.rejected) for word, antonym in pairs)


def _reverses_order(one: Advice, other: Advice) -> bool:
    crossed = bool(one.earlier & other.later and one.later & other.earlier)
    return crossed and one.negated == other.negated


def _own_words(one: Advice, other: Advice) -> list[str]:
    known = with_synonyms(other.spellings)
    return [word for word in one.spellings if word not in known and word not in lexicon.LIGHT_VERBS]


def _names_another(one: Advice, other: Advice) -> bool:
    """Whether each has a file, flag or number that the other has not."""
    names, other_names = ([w for w in _own_words(a, b) if _NAME.search(w)] for a, b in ((one, other), (other, one)))
    same_path = any("/" in a + b and (a in b or b in a) for a in names for b in other_names)
    return bool(names and other_names) and not same_path


def _exchanges_a_word(one: Advice, other: Advice) -> bool:
    """Whether they are one sentence but for a word or two, as with "tabs" and "spaces"."""

    def frame(advice: Advice, phrase: list[str]) -> tuple[list[str], list[str]]:
        words = list(advice.spellings)
        return words[: words.index(phrase[0])], words[words.index(phrase[-1]) + 1 :]

    own, others = _own_words(one, other), _own_words(other, one)
    if not (0 < len(own) <= 2 and 0 < len(others) <= 2):
        return False
    return any(frame(one, own)) and frame(one, own) == frame(other, others)
