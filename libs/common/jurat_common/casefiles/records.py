"""Cases as objects, in JSONL, JSON or YAML."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any, BinaryIO

from jurat_common.casefiles.mapping import KNOWN, Row, match_columns, missing_column
from jurat_common.casefiles.structured import as_text, case_lines, line_of, parse_json, read_document
from jurat_common.documents.fields import Mistake, Place, kind_of
from jurat_common.errors import InvalidInput


def read_lines(stream: BinaryIO, name: str, mapped: Mapping[str, str]) -> Iterator[Row]:
    def rows(lines: Iterable[str]) -> Iterator[Row]:
        for number, line in enumerate(lines, 1):
            # Files that were joined end to end keep their byte order marks.
            if content := line.strip("\ufeff \t\n"):
                if content.startswith("["):
                    raise InvalidInput(f"{name}:{number}: JSONL has one object on each line; name a list *.json")
                yield Row(parse_json(content, name, number), number)

    with as_text(stream, name) as text:
        yield from _to_cases(rows(case_lines(text, name)), name, mapped)


def read_list(stream: BinaryIO, name: str, mapped: Mapping[str, str]) -> Iterator[Row]:
    data, text = read_document(stream, name)
    under: Place = ()
    if isinstance(data, dict) and data.keys() == {"cases"}:
        data, under = data["cases"], ("cases",)
    if not isinstance(data, list | None):
        raise InvalidInput(f"{name}:1: expected a list of cases, not {kind_of(data)}")
    yield from _to_cases(listed_rows(data or [], text, under), name, mapped)


def listed_rows(items: list[Any], text: str, under: Place) -> Iterator[Row]:
    """The items of the list that is at `under` in a YAML or JSON text."""

    def line(index: int, place: Place) -> int:
        return line_of(text, (*under, index, *place))

    return (Row(item, partial(line, index)) for index, item in enumerate(items))


def _structured_keys(record: dict[str, Any]) -> tuple[str, ...]:
    """Which of a case's other keys the record uses as such. A data set's `user: alice` or `steps: 3` is a var."""
    steps, user, verify = record.get("steps"), record.get("user"), record.get("verify")
    shaped = {
        "vars": isinstance(record.get("vars"), dict),
        "expect": isinstance(record.get("expect"), dict | list),
        "steps": isinstance(steps, list) and any(isinstance(step, dict) for step in steps),
        "user": isinstance(user, dict) and bool(user.keys() & {"goal", "max_turns"}),
        "verify": isinstance(verify, str) and ":" in verify,
    }
    return tuple(key for key, is_shaped in shaped.items() if is_shaped)


def _to_cases(rows: Iterable[Row], name: str, mapped: Mapping[str, str]) -> Iterator[Row]:
    @lru_cache(maxsize=64)
    def layout(names: tuple[str, ...], own_keys: tuple[str, ...]) -> tuple[dict[str, str], list[str]]:
        found = match_columns(names, mapped, KNOWN + own_keys)
        if not found.keys() & {"input", "steps", "user"}:
            raise missing_column("input", names, mapped)
        unseen.difference_update(found)
        known = {key: names[index] for key, index in found.items()}
        return known, [other for other in names if other not in known.values()]

    unseen = set(mapped)
    first: Row | None = None
    for row in rows:
        first, record = first or row, row.data
        try:
            if not isinstance(record, dict):
                raise Mistake(f"expected a case, as a mapping of keys to values, not {kind_of(record)}")
            known, others = layout(tuple(record), _structured_keys(record))
            case = {key: record[source] for key, source in known.items() if record[source] is not None}
            if others:
                case["vars"] = {other: record[other] for other in others} | case.get("vars", {})
        except Mistake as mistake:
            raise mistake.at(row.where(name)) from None
        yield Row(case, row.line)
    if first and unseen:
        raise missing_column(min(unseen), list(first.data), mapped).at(first.where(name))
