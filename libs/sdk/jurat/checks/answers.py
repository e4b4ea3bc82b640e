"""Checks on the answer."""

import math
import re
import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, Self

from jurat.checks.subject import CannotKnow, Finding, Subject, difference, show
from jurat_common import jsondoc, limits
from jurat_common.documents.check import Check, compile_pattern
from jurat_common.errors import InvalidInput


def _folding(check: Check) -> Callable[[str], str]:
    return str.casefold if check.ignore_case else str


def equals(check: Check, expected: Any, subject: Subject) -> Finding:
    fold, answer = _folding(check), subject.answer
    same = fold(jsondoc.text_of(expected)) == fold(subject.text)
    # Text is compared as written. Structure is compared as data, whatever its spacing and order of keys.
    if not same and (isinstance(expected, dict | list) or not isinstance(answer, str)):
        try:
            sides = [jsondoc.parse(fold(jsondoc.text_of(side)), where="it") for side in (expected, answer)]
        except InvalidInput:
            pass
        else:
            same = difference(*sides) is None
    return (
        same,
        f"the answer equals {show(expected)}" if same else f"the answer is {show(answer)}, not {show(expected)}",
    )


def contains(check: Check, text: Any, subject: Subject) -> Finding:
    return contains_all(check, [jsondoc.text_of(text)], subject)


def _search(check: Check, texts: list[Any], subject: Subject) -> tuple[list[str], list[str]]:
    """The texts that are in the answer, and those that are not. A variable may have put a list in the list."""
    fold = _folding(check)
    answer = fold(subject.text)
    found: list[str] = []
    absent: list[str] = []
    for item in texts:
        for text in map(jsondoc.text_of, item if isinstance(item, list) else [item]):
            if not text:
                raise CannotKnow("the text to look for is empty")
            (found if fold(text) in answer else absent).append(show(text))
    return found, absent


def contains_all(check: Check, texts: list[Any], subject: Subject) -> Finding:
    found, absent = _search(check, texts, subject)
    if absent:
        return False, f"the answer does not contain {' or '.join(absent)}"
    return True, f"the answer contains {' and '.join(found)}"


def contains_any(check: Check, texts: list[Any], subject: Subject) -> Finding:
    found, absent = _search(check, texts, subject)
    if found:
        return True, f"the answer contains {' and '.join(found)}"
    return False, f"the answer does not contain {' or '.join(absent)}"


def starts_with(check: Check, text: Any, subject: Subject) -> Finding:
    fold, start = _folding(check), jsondoc.text_of(text)
    if fold(subject.text).startswith(fold(start)):
        return True, f"the answer starts with {show(start)}"
    return False, f"the answer starts with {show(subject.text[: len(start) + 20])}, not {show(start)}"


def ends_with(check: Check, text: Any, subject: Subject) -> Finding:
    fold, end = _folding(check), jsondoc.text_of(text)
    if fold(subject.text).endswith(fold(end)):
        return True, f"the answer ends with {show(end)}"
    return False, f"the answer ends with {show(subject.text[-len(end) - 20 :])}, not {show(end)}"


def matches(check: Check, pattern: str, subject: Subject) -> Finding:
    match = _find(pattern, subject.text, subject.deadline, check.ignore_case)
    if match is None:
        return False, f"the answer does not match /{pattern[:120]}/"
    return True, f"the answer matches /{pattern[:120]}/ at {show(match)}"


def _find(pattern: str, text: str, deadline: float | None = None, ignore_case: bool = False) -> str | None:
    most = limits.PATTERN_MS / 1000
    seconds = most if deadline is None else min(most, max(deadline - time.monotonic(), 0.001))
    try:
        match = compile_pattern(pattern, ignore_case).search(text, timeout=seconds)
    except TimeoutError:
        raise CannotKnow(f"the pattern /{pattern[:120]}/ timed out after {seconds:.1f}s; simplify it") from None
    return None if match is None else match[0]


def is_json(check: Check, rule: Any, subject: Subject) -> Finding:
    answer = subject.answer
    try:
        value = jsondoc.parse(answer, where="the answer") if isinstance(answer, str) else jsondoc.plain(answer)
    except InvalidInput as error:
        return rule is False, error.message.replace(": ", " is ", 1)
    if isinstance(rule, bool):
        return rule, "the answer is JSON"

    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    try:
        mismatch = best_match(_validator(jsondoc.dump(rule), value).iter_errors(value))
    except Unresolvable as error:
        raise CannotKnow(f"the schema refers to {error.ref}, which is not in it; nothing is fetched") from None
    if mismatch is None:
        return True, "the answer is JSON that fits the schema"
    return False, f"the answer does not fit the schema at {mismatch.json_path}: {mismatch.message[:200]}"


def _validator(encoded: bytes, value: Any) -> Any:
    import referencing.jsonschema

    validator = _timed_validator(encoded)
    if b'"patternProperties"' not in encoded:
        return validator
    # Three keywords match these patterns with `re`, which cannot be stopped. They are given the outcome instead.
    keys, schema = set(_keys_in(value)), jsondoc.load(encoded)
    dialect = referencing.jsonschema.specification_with(schema.pop("$schema", ""), referencing.jsonschema.DRAFT202012)
    pending = [schema]
    while pending:
        part = pending.pop()
        if isinstance(part, dict):
            pending += dialect.subresources_of(part)
            if patterns := part.get("patternProperties"):
                part["patternProperties"] = {_MatchedKeys(pattern, keys): rule for pattern, rule in patterns.items()}
    return validator.evolve(schema=schema, _resolver=None)


def _keys_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _keys_in(item)


class _MatchedKeys(str):
    """A pattern that lists the keys which another one matches, and is shown as that one."""

    written: str

    def __new__(cls, pattern: str, keys: set[str]) -> Self:
        matched = "".join(rf"|\A{re.escape(key)}\Z" for key in keys if _find(pattern, key) is not None)
        # The comment keeps two patterns apart that match the same keys.
        self = super().__new__(cls, f"(?#{jsondoc.digest(pattern)})(?!){matched}")
        self.written = pattern
        return self

    def __repr__(self) -> str:
        return repr(self.written)


@lru_cache(maxsize=256)
def _timed_validator(encoded: bytes) -> Any:
    import jsonschema
    import referencing

    def pattern(validator: Any, expression: str, instance: Any, schema: Any) -> Any:
        if isinstance(instance, str) and _find(expression, instance) is None:
            yield jsonschema.ValidationError(f"{show(instance)} does not match /{expression}/")

    schema = jsondoc.load(encoded)
    draft = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    # The library's own patterns have no timeout, and its default registry fetches references.
    timed = jsonschema.validators.extend(draft, {"pattern": pattern})  # type: ignore[no-untyped-call]
    # With this key, a reference to the root would go back to the library's own validator.
    schema.pop("$schema", None)
    return timed(schema, registry=referencing.Registry())


def similar(check: Check, wanted: dict[str, Any], subject: Subject) -> Finding:
    assert check.similar
    if subject.embed is None:
        raise CannotKnow("no embeddings are available")
    text = jsondoc.text_of(wanted["text"])
    if not subject.text.strip():
        return False, "the answer is empty"
    first, second = subject.embed([subject.text, text], check.similar.provider)
    lengths = math.hypot(*first) * math.hypot(*second)
    if not 0 < lengths < math.inf:
        raise CannotKnow("the provider gave an embedding with no direction")
    # Vectors arrive as 32-bit floats, which would put equal texts just under a threshold of 1.
    score = round(math.fsum(a * b for a, b in zip(first, second, strict=True)) / lengths, 6)
    threshold = check.similar.threshold
    return score >= threshold, f"the similarity to {show(text)} is {score:.3f}; the threshold is {threshold:g}"
