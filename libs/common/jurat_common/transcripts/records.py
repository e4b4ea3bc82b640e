"""A file as a stream of JSON values, and tolerant access to values of unknown shape."""

import io
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain
from typing import Any, BinaryIO

from jurat_common import limits
from jurat_common.errors import InvalidInput, TooLarge

Record = dict[str, Any]

_PADDING = " \t\r\n\0\x1a\ufeff"
_VALUE_START = re.compile(f"[^{_PADDING}]")
# Python refuses to convert very long digit strings, and no count is that long.
_DECODER = json.JSONDecoder(strict=False, parse_int=lambda digits: int(digits) if len(digits) < 1000 else digits)


class Records:
    """The values of JSON lines, or of one or more JSON documents. Lines that are not JSON are counted."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        refuse_if_too_large(file.seek(0, io.SEEK_END), name)
        file.seek(0)
        self._text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace")
        self.name = name
        self.cut_off = 0
        self.first_fault = ""

    def __iter__(self) -> Iterator[Any]:
        seen_any = False
        for number, raw in enumerate(self._text, 1):
            if not (line := raw.strip(_PADDING)):
                continue
            try:
                value = _DECODER.decode(line)
            except RecursionError:
                raise self._too_deep(number) from None
            except json.JSONDecodeError as error:
                if not seen_any and (line[0] == "[" or (line[0] == "{" and line[-1] in "[{,")):
                    yield from self._documents("\n" * (number - 1) + raw + self._text.read())
                    return
                self._count_fault(number, error)
            else:
                if line.count("{") + line.count("[") > limits.NESTING and _is_too_deep(value):
                    raise self._too_deep(number)
                yield value
            seen_any = True

    def _documents(self, text: str) -> Iterator[Any]:
        end = 0
        while start := _VALUE_START.search(text, end):
            try:
                value, end = _DECODER.raw_decode(text, start.start())
            except RecursionError:
                raise self._too_deep() from None
            except json.JSONDecodeError as error:
                self._count_fault(error.lineno, error)
                return
            if _is_too_deep(value):
                raise self._too_deep()
            yield value

    def _count_fault(self, line: int, error: json.JSONDecodeError) -> None:
        self.cut_off += 1
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        self.first_fault = self.first_fault or f"line {line}, column {error.colno}: {cause}"

    def _too_deep(self, line: int | None = None) -> InvalidInput:
        place = f"{self.name}:{line}" if line else self.name
        return TooLarge(f"{place}: nested more than {limits.NESTING} levels deep")


def refuse_if_too_large(size: int, name: str) -> None:
    if size > limits.TRANSCRIPT_BYTES:
        raise TooLarge(f"{name}: larger than the {limits.TRANSCRIPT_BYTES // limits.MIB} MiB that a transcript may be")


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.NESTING):
        children = chain.from_iterable(item.values() if type(item) is dict else item for item in level)
        if not (level := [child for child in children if type(child) is dict or type(child) is list]):
            return False
    return True


def decoded(value: Any) -> Any:
    """The object or array that a string holds as JSON; any other value as it is."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        inner = _DECODER.decode(value)
    except (ValueError, RecursionError):
        return value
    return value if value.count("{") + value.count("[") > limits.NESTING and _is_too_deep(inner) else inner


def first_of(record: Record, *names: str) -> Any:
    """The first of these fields that is present and not null."""
    for name in names:
        if (value := record.get(name)) is not None:
            return value
    return None


def as_record(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def as_records(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else str(value) if type(value) is int else ""


def as_count(value: Any, below: int = 10**12) -> int:
    """A whole number, also when written as a string. What cannot be one is 0."""
    try:
        number = int(value)
    except (TypeError, ValueError, OverflowError):
        return 0
    return number if 0 <= number < below else 0


def as_time_ms(value: Any) -> int | None:
    """An ISO 8601 time. One without a zone is taken as UTC, so that every machine reads it alike."""
    try:
        moment = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)
