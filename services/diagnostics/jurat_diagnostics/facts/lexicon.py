"""The English words that decide what a piece of advice is for or against."""

import re


def stem(word: str) -> str:
    if not word.isalpha() or len(word) <= 3:
        return word
    word = re.sub(r"(?<=..)(?:ie[sd]|ily)$", "y", word)
    word = re.sub(r"(?<=...)(?<!s)s$", "", word)
    word = re.sub(r"(?<=...)(?:ing|ed|(?<=[st])ion|ly|e)$", "", word)
    return re.sub(r"(.)\1$", r"\1", word)


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


def _exactly(words: str) -> frozenset[str]:
    """For words whose stems are those of others, as "not" is of "note"."""
    return frozenset(words.split())


NEGATIONS = _exactly("not never no nor neither none nothing nobody nowhere without dont avoid avoiding avoided avoids")
AUXILIARIES = _exactly(
    """is are be been being was were get gets do does did has have had must should shall will would can ca could may
    might wo need needs ought always just also to stay stays remain remains considered"""
)
PREPOSITIONS = _exactly("to of in on at by for from with into onto as via through under across within per")
CONDITIONS = _exactly("if when whenever while where wherever unless until once before after")
REASONS = _exactly("because since otherwise which")
FILLERS = (NEGATIONS | AUXILIARIES | PREPOSITIONS) | _exactly(
    """a an the this that these those it its they them their you your we our i done require requires required please
    sure ensure remember use used uses using prefer all any every each some one and or than there here repo repository
    project codebase agent instead first only even up about already ever such like make yourself own"""
)
# They say little about what is done: in "never call exit", it is "exit" that is denied.
LIGHT_VERBS = _stems("run call add write put create introduce invoke try go rely leave keep let allow bother")

# As a predicate, each of these turns its clause around: "remove the cache" and "caching is harmful" are against it.
REMOVALS = _stems(
    """remove delete drop strip erase purge wipe clear prune discard destroy eliminate trim scrub redact
    disable deactivate stop halt kill terminate cancel abort shut disconnect suspend pause mute silence suppress
    hide skip omit ignore exclude bypass disregard overlook neglect forget forgo abandon resist cease quit ditch
    reject refuse deny forbid prohibit ban disallow revoke revert undo uninstall unset gitignore"""
)
VERDICTS = _stems(
    """forbidden discouraged deprecated obsolete unnecessary unneeded needless optional unsupported unwanted unwelcome
    unacceptable unsafe dangerous harmful risky bad wrong pointless useless redundant overkill mistake waste broken
    unreliable undesirable inappropriate incorrect invalid outdated superfluous irrelevant unimportant
    counterproductive frowned antipattern smell problematic insecure retired harm hurts worse worst poor unwise
    inadvisable unsuitable unhelpful nuisance futile outlawed illegal"""
)
# Leave to do something is not advice to do it, and is mostly given against a rule.
PERMISSIONS = _exactly(
    """fine okay ok acceptable allowed permitted tolerated harmless welcome free may leave left let regardless anyway
    freely enough sufficient suffices"""
)
NEGATIVE_PREFIXES = ("un", "non", "in", "im", "ir", "il", "dis", "de", "a", "anti", "mis", "no-", "--no-")

ANTONYMS = tuple(
    (_stems(one), _stems(other))
    for one, other in (
        pair.split("/")
        for pair in re.split(
            r"\s*[,\n]\s*",
            """increase raise higher high/decrease lower reduce low, more most many/less least fewer few
            maximum max maximize/minimum min minimize, upgrade/downgrade, latest newest newer/oldest older
            small short brief tiny concise terse minimal/large long big huge verbose detailed lengthy
            narrow specific/broad wide generic general, strict tight tighten/loose lenient lax loosen relax
            sync synchronous blocking/async asynchronous, shallow/deep, flat/nested, fast quick/slow
            parallel concurrent simultaneous/serial sequential, absolute/relative, explicit/implicit
            public/private, internal/external, inside within/outside, local/global remote, static/dynamic
            client frontend browser/server backend, top above start beginning/bottom below end, first/last
            early earlier immediate upfront/late later defer postpone, ascending/descending, leading/trailing
            prefix prepend/suffix append, uppercase upper/lowercase lower, singular/plural
            single/double multiple several, same shared reuse existing/different separate fresh
            together combine squash bundle/separate split apart individual, whole entire full/partial
            real live actual/mock fake stub, lazy demand/eager upfront, manual hand/automatic
            mutable mutate/immutable frozen, left/right
            readonly/writable, stateful/stateless, online/offline, foreground/background, input/output
            temporary/permanent persistent, fixed pin exact constant/floating range latest
            pass succeed success/fail failure, true/false, soft/hard, light/dark
            open/close, lock/unlock, add/remove, push/pull, tabs/spaces, rebase/merge
            allowlist whitelist/denylist blocklist blacklist, production prod/development dev staging
            silent quiet swallow/loud raise throw propagate, often frequent/rarely seldom, encrypt/plaintext""",
        )
    )
)
SYNONYMS = tuple(
    map(
        _stems,
        re.split(
            r"\s*[,\n]\s*",
            """run execute invoke launch call start, edit modify change touch alter patch
            put place keep store live go belong save, folder directory dir, delete remove drop erase
            add write create introduce, check verify validate confirm, package dependency library
            update refresh, tests suite specs, database db, docs documentation, config configuration settings
            secrets credentials, manually hand directly, errors failures exceptions, mock stub fake
            read load open, review inspect examine look read check, large big huge, dev development
            prod production, env environment, function method, finish complete, argument parameter
            ask confirmation approval permission, tell inform report notify, bump increment increase raise""",
        ),
    )
)
