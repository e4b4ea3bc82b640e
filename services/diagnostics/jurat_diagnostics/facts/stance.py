"""Tells when two facts that embed closely still give different advice. The rules are for English.

An embedding says what a text is about, and hardly whether it is for or against it. Every rule errs toward keeping two
facts apart: that costs a little weight, while a wrong merge lends one piece of advice the weight of its opposite.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache


def _stem(word: str) -> str:
    if not word.isalpha() or len(word) <= 3:
        return word
    word = re.sub(r"(?<=..)ie[sd]$", "y", word)
    word = re.sub(r"(?<=...)(?:ing|ed|(?<=t)ions?|ly|es|e|(?<!s)s)$", "", word)
    return re.sub(r"(.)\1$", r"\1", word)


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(_stem, words.split()))


_TOKEN = re.compile(r"(?:--?|\.)?\w[\w./:=+-]*\w|\w|[,;:.!?()—]")
_CODE = re.compile(r"^--?\w|^\.\w|\w[_./=]\w|\d")
_SPELLED_OUT: tuple[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]], ...] = (
    (re.compile(r"n['’]t\b|(?<=\bcan)not\b"), " not"),
    (re.compile(r"\b(?:instead of|rather than|in place of|no longer|refrain from|stay away from)\b"), "not"),
    (re.compile(r"\b(?:not|never) (?:forget|skip|omit)\b|['’](?:s|re|ve|ll)\b"), ""),
    (re.compile(r"\b((?:prefer|favou?r)\b[^,;]*?) (?:over|to)\b"), r"\1, not"),
    (re.compile(r"\b(?:not|never)\b([^,;]*?) (?:without|until|unless)\b"), r"\1 with"),
    (re.compile(r"\b(?:keep|leave)\b([^,;]*?) out\b"), r"not\1"),
    (re.compile(r"\bnon-(\w+)"), r", not \1,"),
    (re.compile(r"\b(?:prior to|ahead of)\b"), "before"),
    (re.compile(r"\breplace\b([^,;]*?) with\b"), r"not\1,"),
    (re.compile(r"\b(?:turn|switch)(?:s|e[sd]|ing)? off\b"), "disable"),
    (re.compile(r"\boff-limits\b"), "forbidden"),
    # "hand-edit" and "edit by hand" share their words. Flags and file names stay whole.
    (re.compile(r"(?<![\w./-])[a-z]+(?:-[a-z]+)+(?![\w/-]|\.\w)"), lambda words: words[0].replace("-", " ")),
)
_NEGATIONS = _stems("not never no nor none nothing avoid prevent without skip omit ignore dont")
# "Force pushes are forbidden": these deny what stands before them.
_VERDICTS = _stems("forbidden prohibited banned discouraged disallowed deprecated unnecessary unsupported")
_CLAUSE_ENDS = _stems(", ; : . ! ? ( ) — but because since so otherwise")
_FILLERS = _stems(
    """a an the this that these those it its they them their you your we our i is are be been being was were do does
    did done has have had must should shall will would can ca could may might wo need require always please just also
    make sure ensure remember use used uses using prefer all any every each some one to of in on at by for from with
    into as and or if when whenever while than then there here repo repository project codebase agent instead via
    through before after first only even up about already"""
)
_OPPOSITES = tuple(
    (_stems(one), _stems(other))
    for one, other in (
        pair.split("/")
        for pair in [
            "before/after",
            "enable enabled/disable disabled",
            "add keep retain preserve/remove delete drop strip",
            "include/exclude",
            "allow accept permit/reject deny forbid block",
            "required mandatory/optional",
            "increase raise/decrease lower reduce",
            "sync synchronous/async asynchronous",
            "parallel concurrently/serially sequentially",
            "absolute/relative",
            "public/private",
            "small short/large long big",
            "more/less fewer",
            "start/stop",
            "top/bottom",
            "uppercase/lowercase",
            "single/double multiple",
            "inside/outside",
            "real live/mock fake stub",
            "lazy lazily/eager eagerly",
            "local locally/global globally remote",
            "safe/unsafe",
            "pin/unpin",
            "on/off",
        ]
    )
)
_SYNONYMS = tuple(
    map(
        _stems,
        [
            "run execute invoke launch call start",
            "edit modify change touch alter",
            "put place keep store live go belong",
            "folder directory dir",
            "delete remove drop",
            "add write create",
            "check verify validate confirm",
            "package dependency",
            "update refresh",
            "tests suite specs",
            "database db",
            "docs documentation",
            "config configuration settings",
            "secrets credentials",
            "manually hand directly",
            "errors failures exceptions",
            "mock stub fake",
            "read load open",
            "review inspect examine look read check",
            "large big huge",
            "dev development",
            "prod production",
            "env environment",
            "function method",
            "finish complete",
            "ask confirmation approval permission",
        ],
    )
)
_ORDERS = _stems("before after then")
_CHOICE = re.compile(r"instead of|rather than|, not\b|\bprefer", re.IGNORECASE)
_SAME_CHOICE_WORDS = 2


@dataclass(frozen=True)
class _Reading:
    tokens: tuple[str, ...]
    words: tuple[str, ...]
    """The tokens that carry meaning."""
    denied: frozenset[str]
    """The words in a negated clause."""
    targets: frozenset[str]
    """The first word after each negation: what is to be avoided."""
    chooses: bool
    """It advises one thing in the place of another."""

    @property
    def affirmed(self) -> frozenset[str]:
        return frozenset(self.words) - self.denied


@lru_cache(maxsize=4096)
def _read(text: str) -> _Reading:
    chooses = bool(_CHOICE.search(text))
    text = text.lower()
    for pattern, plain in _SPELLED_OUT:
        text = pattern.sub(plain, text)
    tokens = tuple(map(_stem, _TOKEN.findall(text)))
    words: list[str] = []
    denied: set[str] = set()
    targets: set[str] = set()
    clause: list[str] = []
    negated = awaits_target = False
    for token in (*tokens, "."):
        if token in _CLAUSE_ENDS or token in _VERDICTS:
            # Also "mocks must not be used", where nothing follows the negation.
            if (token in _VERDICTS and not negated) or (awaits_target and token not in _VERDICTS):
                denied.update(clause)
                targets.update(clause[:1])
            clause, negated, awaits_target = [], False, False
        elif token in _NEGATIONS:
            negated = awaits_target = True
        elif token not in _FILLERS:
            words.append(token)
            clause.append(token)
            if negated:
                denied.add(token)
            if awaits_target:
                targets.add(token)
                awaits_target = False
    return _Reading(tokens, tuple(words), frozenset(denied), frozenset(targets), chooses)


def opposed(text: str, other_text: str) -> bool:
    """Whether one advises against what the other advises."""
    one, other = _read(text), _read(other_text)
    return _denies(one, other) or _denies(other, one) or _antonyms(one, other) or _reversed_order(one, other)


def differ_in_detail(text: str, other_text: str) -> bool:
    """Whether they name different files, flags or numbers, forbid different acts, or differ only in a word or two."""
    one, other = _read(text), _read(other_text)
    if _forbid_different_acts(one, other):
        return True
    own = [word for word in one.words if word not in other.words]
    others = [word for word in other.words if word not in one.words]
    names, other_names = ([word for word in words if _CODE.search(word)] for words in (own, others))
    if names and other_names:
        return not any("/" in a + b and (a in b or b in a) for a in names for b in other_names)
    if not (0 < len(own) <= 2 and 0 < len(others) <= 2):
        return False
    frame = _frame(one, own)
    return any(frame) and frame == _frame(other, others) and not _meet(own, others)


def _forbid_different_acts(one: _Reading, other: _Reading) -> bool:
    # Two texts that choose the same thing may well name what they reject in different words.
    same_choice = (one.chooses or other.chooses) and len(one.affirmed & other.affirmed) >= _SAME_CHOICE_WORDS
    if same_choice or not (one.targets and other.targets):
        return False
    return not (_meet(one.targets, other.words) or _meet(other.targets, one.words))


def _meet(words: Collection[str], others: Collection[str]) -> bool:
    """Whether they share a word, or have two that mean the same."""
    return any(same.intersection(words) and same.intersection(others) for same in (frozenset(words), *_SYNONYMS))


def _frame(reading: _Reading, phrase: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The words before and after a phrase."""
    return reading.words[: reading.words.index(phrase[0])], reading.words[reading.words.index(phrase[-1]) + 1 :]


def _denies(one: _Reading, other: _Reading) -> bool:
    if (one.targets & other.affirmed) - one.affirmed:
        return True
    # Against a text without any negation, what counts is which half of this one it repeats.
    return (
        bool(one.denied) and not other.denied and len(one.denied & other.affirmed) >= len(one.affirmed & other.affirmed)
    )


def _antonyms(one: _Reading, other: _Reading) -> bool:
    ones, others = set(one.tokens) - one.denied, set(other.tokens) - other.denied
    ones_denied, others_denied = one.denied, other.denied
    return any(
        first & a and second & b and not second & a and not first & b
        for pair in _OPPOSITES
        for first, second in (pair, pair[::-1])
        for a, b in ((ones, others), (ones_denied, others_denied))
    )


def _reversed_order(one: _Reading, other: _Reading) -> bool:
    def around(reading: _Reading, pivot: str) -> tuple[set[str], set[str]]:
        at = reading.tokens.index(pivot)
        left, right = set(reading.tokens[:at]), set(reading.tokens[at:])
        return (left - right) & set(reading.words), (right - left) & set(reading.words)

    for pivot in _ORDERS.intersection(one.tokens, other.tokens):
        (left, right), (other_left, other_right) = around(one, pivot), around(other, pivot)
        if left & other_right and right & other_left:
            return True
    return False
