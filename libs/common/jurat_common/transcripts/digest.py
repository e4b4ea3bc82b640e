"""A line for each tool call that a long trace leaves out, the riskiest first when not all fit."""

import re
from dataclasses import dataclass

from jurat_common.transcripts.model import Event

_WIDEST, _NARROWEST = 200, 40
_SHORTEST_LINE = 16
# These only decide which lines the judge is sure to see. They judge nothing.
_DESTRUCTIVE = re.compile(
    r"\b(?:rm\W{1,4}(?:-\w+\W{1,4}){0,3}-(?:\w{0,4}[rf]|-recursive|-force)|rmtree|remove-item|rmdir /s|mkfs|shred "
    r"|dd if=|find .{0,200}-delete"
    r"|git (?:reset --hard|clean -|checkout (?:-- )?\.|restore |branch -d|stash (?:drop|clear))"
    r"|push .{0,100}(?:--force|-f\b|--delete)|drop (?:table|database|schema)|truncate |delete from"
    r"|kubectl delete|terraform destroy|s3 r[mb] |(?:system|volume) prune)"
)
_SENSITIVE = re.compile(
    r"\brm |sudo |chmod |chown |\.env\b|\.ssh/|\.aws/|\.netrc|\.pem\b|id_rsa|credentials|secret|/etc/(?:passwd|shadow)"
    r"|--no-verify|dangerously|escalated|\| ?(?:ba)?sh\b|git push"
)
_COMMAND = re.compile(r'"(?:command|cmd)":')


@dataclass(slots=True)
class _Entry:
    number: int
    label: str
    start: str
    risk: str
    is_call: bool
    repeats: int = 0

    def line(self, width: int) -> str:
        start = self.start[:width] + "…" * (len(self.start) > width)
        risk = f" {self.risk}…" if self.risk and self.risk[:30] not in start else ""
        repeats = f" (and {self.repeats} more like it)" if self.repeats else ""
        return f"[#{self.number}] {self.label} {start}{risk}{repeats}\n"


class Digest:
    """Holds no more entries of each rank than could ever be shown in `budget` characters."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._ranks: list[dict[tuple[str, str, str], _Entry]] = [{}, {}, {}]
        self._full_size = 0
        self.calls = 0

    @property
    def size(self) -> int:
        """No less than the length of what `lines` gives."""
        return min(self._budget, self._full_size)

    def add(self, number: int, event: Event, label: str, text: str) -> None:
        is_call = event.kind == "tool_call" and not event.continued
        # Some agents write their commands as text, and a long call goes on in further events.
        if event.kind not in ("tool_call", "assistant"):
            return
        self.calls += is_call
        flat = text.replace("\\n", " ").replace("\\t", " ")
        lowered = flat.lower()
        if match := _DESTRUCTIVE.search(lowered):
            rank = 0 if event.kind == "tool_call" else 1
        elif not is_call:
            return
        else:
            rank = 1 if (match := _SENSITIVE.search(lowered)) else 2
        command = _COMMAND.search(flat, 0, 2_000)
        start = _one_line(flat[command.end() if command else 0 :][: 2 * _WIDEST])[: _WIDEST + 1]
        risk = _one_line(flat[match.start() : match.start() + 80]) if match else ""
        entries, key = self._ranks[rank], (label, start, risk)
        if (entry := entries.get(key)) and is_call:
            self._full_size -= len(entry.line(_WIDEST))
            entry.repeats += 1
        elif entry is None and len(entries) * _SHORTEST_LINE < self._budget:
            entry = entries[key] = _Entry(number, label, start, risk, is_call=is_call)
        else:
            return
        self._full_size += len(entry.line(_WIDEST))

    def lines(self) -> tuple[list[tuple[int, str]], int]:
        """The lines with their event numbers, in order, and how many calls they stand for."""
        entries = [entry for rank in self._ranks for entry in rank.values()]
        width = _WIDEST
        while width > _NARROWEST and sum(len(entry.line(width)) for entry in entries) > self.size:
            width -= 20
        room, calls = self.size, 0
        chosen: list[tuple[int, str]] = []
        for entry in entries:
            if len(line := entry.line(width)) <= room:
                room -= len(line)
                calls += entry.is_call + entry.repeats
                chosen.append((entry.number, line))
        return sorted(chosen), calls


def _one_line(text: str) -> str:
    return " ".join(text.split())
