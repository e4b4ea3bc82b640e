"""Finds transcripts, recognises their format, and reads them with the files that belong to them."""

import io
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from jurat_common.errors import InvalidInput
from jurat_common.transcripts import atif, claude_code, codex, messages, otlp, spans
from jurat_common.transcripts.building import Builder
from jurat_common.transcripts.content import role_of
from jurat_common.transcripts.model import Transcript
from jurat_common.transcripts.records import Records, as_record, as_records, as_time_ms, refuse_if_too_large

_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SKIPPED_FOLDERS = (".git", ".venv", "node_modules", "__MACOSX")
_RECORDS_TO_RECOGNISE = 10_000


class NoTranscript(InvalidInput):
    """The file is sound, but holds something else, or no messages yet."""


@dataclass(frozen=True)
class Found:
    path: Path
    transcript: Transcript


@dataclass(frozen=True)
class Unread:
    """A path that gave no transcript. `is_bystander` marks other JSON that merely lay in a searched folder."""

    path: Path
    error: InvalidInput
    is_bystander: bool = False


def read_file(path: Path) -> list[Transcript]:
    """Read a file, with its sub-agents' files and continuations."""
    return _Reading(str(path), path).from_path(path)


def read_bytes(data: bytes, *, name: str = "the transcript") -> list[Transcript]:
    """Read a file's content. References to other files are never followed."""
    return _Reading(name).transcripts(io.BytesIO(data))


def find(paths: Iterable[Path]) -> Iterator[Found | Unread]:
    """Read files, and the JSON files under folders, one at a time. A file that is part of another is not repeated."""
    named: dict[Path, bool] = {}
    for path in paths:
        if not os.path.isdir(path):
            named[path] = True
        elif inside := list(_files_under(path)):
            named = dict.fromkeys(inside, False) | named
        else:
            yield Unread(path, InvalidInput(f"{path}: holds no .json or .jsonl file"))
    done: set[str] = set()
    # Parents come first: `x.json` before `x.cont-1.json`, and a session before its `subagents` folder.
    for path in sorted(named, key=lambda path: ("subagents" in path.parts, path.name.count("."), path)):
        if os.path.realpath(path) in done:
            continue
        reading = _Reading(str(path), path)
        try:
            transcripts = reading.from_path(path)
        except InvalidInput as error:
            yield Unread(path, error, is_bystander=isinstance(error, NoTranscript) and not named[path])
        else:
            done |= reading.files
            yield from (Found(path, transcript) for transcript in transcripts)


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _SKIPPED_FOLDERS]
        paths = (Path(parent, name) for name in names if name.lower().endswith(_SUFFIXES) and name[:2] != "._")
        yield from filter(os.path.isfile, paths)


class _Reading:
    def __init__(self, name: str, path: Path | None = None) -> None:
        self._name = name
        self._path = path
        self._bytes = 0
        self._cut_off = 0
        self.files: set[str] = set()

    def from_path(self, path: Path) -> list[Transcript]:
        try:
            self._take(path)
            with path.open("rb") as file:
                return self.transcripts(file)
        except OSError as error:
            raise InvalidInput(f"{error.filename or path}: cannot be read: {error.strerror or error}") from error

    def transcripts(self, file: BinaryIO) -> list[Transcript]:
        records = Records(file, self._name)
        builders = list(self._builders(records))
        found = [builder for builder in builders if builder.events]
        if not found:
            cause = "it has no messages"
            if not builders or builders[0].format == "otlp":
                cause = "its spans have no GenAI messages or tool calls; turn on content capture where they are made"
            raise NoTranscript(f"{self._name}: nothing to grade: {cause}")
        found[-1].unknown += sum(
            builder.unknown for builder in builders if builder.format != "otlp" and not builder.events
        )
        return [builder.finish(cut_off=records.cut_off + self._cut_off) for builder in found]

    def _builders(self, records: Records) -> Iterator[Builder]:
        values = _unwrapped(records)
        head: list[Any] = []
        for value in islice(values, _RECORDS_TO_RECOGNISE):
            head.append(value)
            record, everything = as_record(value), chain(head, values)
            if spans.recognises(record):
                return otlp.read(everything)
            if atif.recognises(record):
                return atif.read(everything, self._sibling)
            if codex.recognises(record):
                return codex.read(everything)
            if claude_code.recognises(record):
                return claude_code.read(claude_code.with_sub_agents(everything, self._sub_agents()))
            if messages.recognises(record):
                return messages.read(everything)
        if records.first_fault:
            raise InvalidInput(
                f"{self._name}: not a transcript: not valid JSON in UTF-8, or cut off, at {records.first_fault}"
            )
        if not head:
            raise NoTranscript(f"{self._name}: not a transcript: it is empty")
        raise NoTranscript(
            f"{self._name}: not a transcript: it is JSON, but has no messages in any of the formats "
            "claude-code, codex, openai, anthropic, otlp and atif"
        )

    def _take(self, path: Path) -> None:
        self.files.add(os.path.realpath(path))
        self._bytes += path.stat().st_size
        refuse_if_too_large(self._bytes, self._name)

    def _records_of(self, path: Path) -> Iterator[Any]:
        with path.open("rb") as file:
            records = Records(file, str(path))
            yield from records
            self._cut_off += records.cut_off

    def _sub_agents(self) -> list[tuple[int, Iterable[Any]]]:
        if self._path is None:
            return []
        found: list[tuple[int, Iterable[Any]]] = []
        for path in sorted((self._path.with_suffix("") / "subagents").rglob("agent-*.jsonl")):
            self._take(path)
            with path.open("rb") as file:
                times = (as_time_ms(as_record(record).get("timestamp")) for record in Records(file, str(path)))
                found.append((next(filter(None, times), 2**63), self._records_of(path)))
        return found

    def _sibling(self, reference: str) -> Iterable[Any] | None:
        if self._path is None:
            return None
        # A transcript is untrusted, so it may name only a file in its own folder.
        path = self._path.parent / reference.replace("\\", "/").rpartition("/")[2]
        if not os.path.isfile(path):
            return None
        if os.path.realpath(path) in self.files:
            return ()
        self._take(path)
        return self._records_of(path)


def _unwrapped(values: Iterable[Any]) -> Iterator[Any]:
    """An array of messages is one conversation; any other array is a list of records."""
    for value in values:
        for item in value if isinstance(value, list) and not _is_conversation(value) else [value]:
            yield {"messages": item} if _is_conversation(item) else item


def _is_conversation(value: Any) -> bool:
    return any(map(role_of, as_records(value)))
