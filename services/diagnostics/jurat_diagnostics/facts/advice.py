"""Reads a fact as advice: which of its words it is for, which it is against, and what it wants done first.

An embedding says what a text is about, and hardly whether it is for or against it. The rules are for English.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import dropwhile

from jurat_diagnostics.facts import lexicon
from jurat_diagnostics.facts.lexicon import stem

# A word is a key in the store, so its length is bounded.
_TOKEN = re.compile(r"(?:--?|\.)?\w[\w./:=+-]{0,200}\w|\w|[,;:.!?()—]")
_PART = r"((?:[^,;.]|\.\w)*?)"
_UNCHANGED = "(?:alone|unchanged|untouched|unmodified|the same|as (?:it is|they are|is))"
_PLAINER = tuple(
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"n['’]t\b|(?<=\bcan)not\b", " not"),
        (r"\b(?:not|never) (?:forget|fail|neglect|hesitate) to\b|['’](?:s|re|ve|ll)\b|`|\(\)", ""),
        (
            r"\b(?:no longer|refrain from|stay away from|steer clear of|under no circumstances|hold off|leave out)\b",
            "not",
        ),
        (rf"\b(?:instead of|rather than) {_PART}, ", r", not \1; "),
        (r"\b(?:instead of|rather than|in place of|as opposed to)\b", ", not"),
        (rf"\b(?:prefer|favou?r|choose)\b{_PART} (?:over|to)\b", r"\1, not"),
        (r"\b(?:is|are) (?:preferred|preferable|better) (?:over|to|than)\b", ", not"),
        (rf"\b(?:replace|swap)\b{_PART} (?:with|by|for)\b", r"not\1;"),
        (rf"\b(?:not|never|avoid|no|fails?|breaks?)\b{_PART} (?:without|until|unless)\b", r", before\1,"),
        (rf"\b(?:keep|leave|left|stay|remain)s?\b{_PART} {_UNCHANGED}\b", r"do not change\1"),
        (rf"\b(?:keep|leave|stay|kept|left)s?\b{_PART} (?:out(?= of|[.;,]|$)|off|away)\b", r"not\1"),
        (rf"\b(?:turn|switch)\w*{_PART} off\b", r"disable\1"),
        (r"\b(?:get rid of|throw away|tear down|clean(?:ed)? up|opt out of|roll back|phase out)\b", "remove"),
        (r"\baway from\b", ", not"),
        (r"\bup front\b", "upfront"),
        (rf"(?:\band|[,;]){_PART} (?:afterwards?|later|last|second)(?=[.;,]|$)", r", then\1"),
        (r"\b(?:that|who) (?=(?:is|are|has|have|do|does|was|were|can)\b)", "where "),
        (r"(, not(?: \w[\w.-]*){1,3}?) (?:to|for)\b", r"\1 when"),
        (r"\b(?:prior to|ahead of)\b", "before"),
        (r"\bas soon as\b", "after"),
        (r"\bread-only\b", "readonly"),
        (r"\bnon-", "non"),
        (r"\boff[- ]limits\b", "forbidden"),
        (r"\b(?:so that|so as to|in order to|or else)\b|, as\b|(?<!,) so\b", " because"),
        (r"(?<!need)(?<!have)(?<!try) to (?=avoid|prevent)", " because "),
        (r"(?:[;:.—]|, or) (?=(?:it|they|that) (?!goes|go|belongs?|should|must))", " because "),
    )
)
# "hand-edit" and "edit by hand" share their words. Flags and file names stay whole.
_HYPHENATED = re.compile(r"(?<![\w./-])[a-z]+(?:-[a-z]+)+(?![\w/-]|\.\w)")
_COPULAS = {"is", "are", "be", "does", "do"}
_OPENERS = {"do", "always", *lexicon.NEGATIONS}
_BREAKS = {*",;:.!?()—", "but", "so", "then", *lexicon.CONDITIONS, *lexicon.REASONS}


@dataclass(frozen=True, kw_only=True)
class Advice:
    """Every set holds stems."""

    spellings: dict[str, str]
    """The words that carry meaning, in order, by their stems."""
    tokens: frozenset[str]
    reasons: frozenset[str]
    favoured: frozenset[str]
    rejected: frozenset[str]
    targets: frozenset[str]
    """Of each rejected clause, the word that says best what is to be avoided."""
    negated: bool
    permits: bool
    earlier: frozenset[str]
    later: frozenset[str]


@dataclass
class _Clause:
    opener: str
    tokens: list[str] = field(default_factory=list)

    @property
    def words(self) -> list[str]:
        return _words(self.tokens)


def _words(tokens: list[str]) -> list[str]:
    return [stem(token) for token in tokens if token not in lexicon.FILLERS]


def _clauses(tokens: list[str]) -> Iterator[_Clause]:
    clause = _Clause("")
    for token, following in zip(tokens, [*tokens, ""][1:], strict=True):
        # In "use yarn not npm" the negation opens a clause; in "npm must not be used" it belongs to the one before.
        contrasts = token in ("not", "without") and clause.words and clause.tokens[-1] not in lexicon.AUXILIARIES
        turns_anew = token == "and" and (following in _OPENERS or stem(following) in lexicon.REMOVALS)
        if token in _BREAKS or contrasts or turns_anew:
            yield clause
            clause = _Clause(token)
        if token not in _BREAKS:
            clause.tokens.append(token)
    yield clause


def _turns(tokens: list[str]) -> Iterator[int]:
    """The places of the words that turn a clause around. Two cancel out, as in "never skip the linter"."""
    for at, token in enumerate(tokens):
        if token in lexicon.NEGATIONS:
            if token != "nor":
                yield at
        elif stem(token) in lexicon.REMOVALS or stem(token) in lexicon.VERDICTS:
            after_auxiliary = at > 0 and (tokens[at - 1] in lexicon.AUXILIARIES or tokens[at - 1] in lexicon.NEGATIONS)
            is_purpose = at > 1 and tokens[at - 1] == "to" and tokens[at - 2] not in lexicon.FILLERS
            if stem(token) in lexicon.VERDICTS:
                is_predicate = not _COPULAS.isdisjoint(tokens[max(at - 3, 0) : at]) or after_auxiliary
                is_predicate |= at == len(tokens) - 1
            else:
                is_participle = token.endswith("ed") and not _words(tokens[at + 1 : at + 2])
                is_predicate = not _words(tokens[:at]) or (after_auxiliary and not is_purpose) or is_participle
            if is_predicate:
                yield at


def _is_phrase(clause: _Clause) -> bool:
    first, *rest = clause.tokens
    return first in lexicon.PREPOSITIONS and (lexicon.AUXILIARIES | lexicon.NEGATIONS).isdisjoint(rest)


def _main_clauses(clauses: list[_Clause]) -> list[list[str]]:
    mains: list[list[str]] = []
    for clause, following in zip(clauses, [*clauses, None][1:], strict=True):
        # "In the billing module, …" only sets the scene.
        if not mains and following and following.opener == "," and _is_phrase(clause) and following.tokens[0] != "not":
            continue
        if clause.opener not in lexicon.CONDITIONS:
            mains.append(clause.tokens)
        elif mains and mains[-1][0].endswith("ing") and lexicon.AUXILIARIES.isdisjoint(set(mains[-1]) - {"to"}):
            # In "rebasing before a review is forbidden", the predicate comes after the condition.
            predicate = dropwhile(lambda token: token not in lexicon.AUXILIARIES, clause.tokens)
            mains[-1] = [*mains[-1], *predicate]
    return mains


def _order(clauses: list[_Clause]) -> tuple[set[str], set[str]]:
    for clause in clauses:
        if clause.opener in ("before", "then", "after", "once"):
            own = set(clause.words)
            rest = {word for other in clauses if other is not clause for word in other.words}
            return (rest - own, own - rest) if clause.opener in ("before", "then") else (own - rest, rest - own)
    return set(), set()


@lru_cache(maxsize=4096)
def read_advice(text: str) -> Advice:
    text = text.lower()
    for pattern, plain in _PLAINER:
        text = pattern.sub(plain, text)
    tokens = _TOKEN.findall(_HYPHENATED.sub(lambda words: words[0].replace("-", " "), text))
    clauses = [clause for clause in _clauses(tokens) if clause.tokens]
    # In "the tests share a database, so run them serially", the advice begins at "so".
    begins = next((at for at, clause in enumerate(clauses) if clause.opener == "so"), 0)
    if any(lexicon.NEGATIONS.intersection(clause.tokens) for clause in clauses[:begins]):
        begins = 0
    advising = [clause for clause in clauses[begins:] if clause.opener not in lexicon.REASONS]

    favoured: set[str] = set()
    rejected: set[str] = set()
    targets: set[str] = set()
    permits = False
    for main in _main_clauses(advising):
        turns = list(_turns(main))
        if len(turns) % 2 == 0:
            favoured.update(_words(main))
            permits |= not lexicon.PERMISSIONS.isdisjoint(main) and not turns
            continue
        rejected.update(_words(main))
        words = _words(main[turns[-1] + 1 :] + main)
        targets.update([word for word in words if word not in lexicon.LIGHT_VERBS and word not in favoured][:1])

    spellings = {stem(token): token for clause in clauses for token in clause.tokens if token not in lexicon.FILLERS}
    earlier, later = _order(advising)
    return Advice(
        spellings=spellings,
        tokens=frozenset(map(stem, tokens)),
        reasons=frozenset(spellings).difference(*(clause.words for clause in advising)),
        favoured=frozenset(favoured),
        rejected=frozenset(rejected),
        targets=frozenset(targets),
        negated=any(lexicon.NEGATIONS.intersection(clause.tokens) for clause in advising),
        permits=permits,
        earlier=frozenset(earlier),
        later=frozenset(later),
    )
