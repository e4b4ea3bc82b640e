"""Decides which of a file's columns are the known ones. The others become a case's vars."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from jurat_common.documents.fields import Mistake, Place, suggest
from jurat_common.documents.suite import Columns
from jurat_common.documents.templates import fold

KNOWN = tuple(Columns.model_fields)


class Row(NamedTuple):
    """A case's keys, and where to find it: its line or, in JSON and YAML, a function of a place in the case."""

    data: Any
    line: int | Callable[[Place], int]

    def where(self, name: str, place: Place = ()) -> str:
        return f"{name}:{self.line if isinstance(self.line, int) else self.line(place)}"


def match_columns(names: Sequence[str], mapped: Mapping[str, str], keys: Sequence[str] = KNOWN) -> dict[str, int]:
    """The position in `names` of each of `keys` that is there. An exact name wins over one in another case."""
    folded = [fold(name) for name in names]

    def position(name: str) -> int | None:
        return names.index(name) if name in names else folded.index(fold(name)) if fold(name) in folded else None

    found = {key: index for key, name in mapped.items() if (index := position(name)) is not None}
    taken = set(found.values())
    for key in keys:
        if key not in mapped and (index := position(key)) is not None and index not in taken:
            found[key] = index
    return found


def missing_column(key: str, names: Sequence[str], mapped: Mapping[str, str]) -> Mistake:
    wanted = mapped.get(key, key)
    advice = suggest(wanted, [name for name in names if name])
    how = "" if key in mapped else f" (name yours with `cases: {{file: …, columns: {{{key}: NAME}}}}`)"
    return Mistake(f"there is no column {wanted!r}; {advice}{how}")
