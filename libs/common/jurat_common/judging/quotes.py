"""Looks for a judge's quotes in the evidence. Spacing, letter case and the style of quotation marks may differ."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any

_EVENT_START = re.compile(r"^(?=\[#(\d{1,9})\] )", re.MULTILINE)
_ELLIPSIS = re.compile(r"\[?(?:\.\.\.|…)\]?")
_PLAIN_MARKS = str.maketrans("‘’“”–—", "''\"\"--")


def _loose(text: str) -> str:
    return " ".join(text.translate(_PLAIN_MARKS).casefold().split())


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class QuoteFinder:
    def __init__(self, fields: dict[str, Any], rendered: str) -> None:
        self._fields = fields
        self._rendered = rendered

    def find(self, quote: str) -> tuple[bool, int | None]:
        """Whether the evidence holds these words, and in a session's trace the number of their event."""
        if "trace" not in self._fields and quote in self._rendered:
            return True, None
        text, ends, events = self._index
        position = _position(text, _loose(quote))
        return (False, None) if position < 0 else (True, events[bisect_right(ends, position)])

    @cached_property
    def _index(self) -> tuple[str, list[int], list[int | None]]:
        """The searchable text, where each of its parts ends, and each part's event."""
        events: list[int | None] = [None]
        if "trace" in self._fields:
            pieces = _EVENT_START.split(self._fields["trace"])
            parts = pieces[::2]
            events += map(int, pieces[1::2])
        else:
            # Nested values are shown as JSON, and a judge quotes them with or without its escapes.
            parts = ["\0".join([self._rendered, *_strings(self._fields)])]
        parts = [_loose(part) + " " for part in parts]
        return "".join(parts), list(accumulate(map(len, parts))), events


def places_of(quote: str, text: str) -> Iterator[tuple[int, int]]:
    """The start and end of the quote's words in `text`, as loosely as they are looked for in the evidence."""
    plain = text.translate(_PLAIN_MARKS)
    whole = quote.translate(_PLAIN_MARKS)
    for pieces in ([whole], [piece.strip("\"' ") for piece in _ELLIPSIS.split(whole)]):
        places, end = [], 0
        for words in filter(None, map(str.split, pieces)):
            found = re.compile(r"\s+".join(map(re.escape, words)), re.IGNORECASE).search(plain, end)
            if found is None:
                break
            places.append(found.span())
            end = found.end()
        else:
            yield from places
            return


def _position(text: str, quote: str) -> int:
    """Where the quote starts, or -1. The pieces of one that is shortened with an ellipsis must come in order."""
    if (whole := text.find(quote)) >= 0:
        return whole
    start, end = -1, 0
    for piece in filter(None, (piece.strip("\"' ") for piece in _ELLIPSIS.split(quote))):
        found = text.find(piece, end)
        if found < 0:
            return -1
        start, end = found if start < 0 else start, found + len(piece)
    return start
