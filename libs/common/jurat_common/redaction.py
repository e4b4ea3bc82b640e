"""Replaces credentials, and nothing else, by a visible marker.

Every pattern starts with one literal and looks behind it for the rest. `re` scans for a literal about ten times as
fast as for a class or an alternation, which matters on a transcript of 100 MB.
"""

import json
import os
import re
import threading
from collections.abc import Iterator
from typing import Any, TypeVar, cast
from urllib.parse import quote

from jurat_common.credential_names import Kind, kind_of_field, names_credential_variable

MARKER = "[REDACTED]"

Data = TypeVar("Data")
Span = tuple[int, int]

_SHORTEST_VARIABLE = 12
_SHORTEST_REGISTERED = 6
_LONGEST_NAME = 80


def _keys(anchor: str, shapes: dict[str, str]) -> tuple[str, re.Pattern[str]]:
    """`shapes` maps a key's text up to and including the anchor to the pattern of what follows."""
    choices = (
        rf"(?<=(?P<k{number}>{start}))(?:(?<![A-Za-z0-9]{start})|(?<=\\[nrt]{start})|(?<=%[0-9A-F]{{2}}{start})){rest}"
        for number, (start, rest) in enumerate(shapes.items())
    )
    before = "".join({start[-len(anchor) - 1] for start in shapes if start != anchor})
    gate = f"(?<=[{before}]{anchor})" if before else ""
    return anchor, re.compile(f"{anchor}{gate}(?:{'|'.join(choices)})", re.ASCII)


_KEY_PATTERNS = (
    _keys(
        "-",
        {
            # A digit or a capital tells a key from a slug such as sk-learn-pipeline-example.
            "sk-": r"(?=[a-z_-]{0,64}[A-Z0-9])[\w-]{16,}",
            "glpat-": r"[\w-]{20,}",
            "pypi-": r"AgE[\w-]{30,}",
            **{f"xox{kind}-": r"[A-Za-z0-9-]{10,}" for kind in "abprs"},
        },
    ),
    _keys(
        "_",
        {
            **{f"gh{kind}_": r"[A-Za-z0-9]{20,}" for kind in "opsur"},
            **{f"{name}_": r"[A-Za-z0-9]{30,}" for name in ("hf", "npm", "gsk", "whsec")},
            **{f"{kind}_{mode}_": r"[A-Za-z0-9]{16,}" for kind in ("sk", "rk") for mode in ("live", "test")},
            "github_pat_": r"\w{22,}",
            "jurat_": r"[0-9a-f]{32,}",
        },
    ),
    _keys("A", {"A": r"(?:[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])|Iza[\w-]{35,})"}),
    _keys("J", {"eyJ": r"(?<![_-]eyJ)[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]*"}),
)
_PRIVATE_KEY = re.compile(
    r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\+[nr])*+"
    r"((?:(?:Proc-Type|DEK-Info|Version): [\w ,.-]+(?:\s|\\+[nr])*+)*+"
    r"[A-Za-z0-9+/=]{16,}+(?:(?:[\r\n][ \t]*|\\+[nr]| (?=[A-Za-z0-9+/=]{16}|[A-Za-z0-9+/=]+ -))++[A-Za-z0-9+/=]++)*+)"
)
_BEARER = re.compile(
    r"earer (?<=[Bb]earer )(?=[A-Za-z._~+/-]{0,64}[0-9]|[A-Za-z]{24})([\w.~+/-]{11,}[\w=]=*)", re.ASCII
)
_URL_PASSWORD = re.compile(r"://[^\s:/?#\"'<>\[\\]{0,256}+:([^\s/?#\"<>\\]{1,512})@")

_NAME_END = "(?i:..key|token|ecret|sword|asswd|hrase|_pass|ookie|ation)"
_AFTER_NAME = ("", r"[\"' ]", r"[\"'\\].", r".\] ")
_SEPARATORS = tuple(
    (sign, re.compile(f"{sign}(?:" + "|".join(f"(?<={_NAME_END}{gap}{sign})" for gap in _AFTER_NAME) + ")"))
    for sign in ":="
)
_REVERSED_NAME = re.compile(r"[ ]?\]?(?:[\"']\\?)?([\w-]+?)(?=[nrt]\\|[^\w-]|$)", re.ASCII)
_QUOTED = re.compile(r"[ \t]{0,8}b?(\\?[\"'])(?![\s,)])((?:(?!\1)(?:\\.|[^\n]))++)")
_BARE = re.compile(r"[ \t]{0,8}+((?![=:])[^\s\"'`,;&<>()\[\]{}\\]++)")
_SCHEME = re.compile(r"(?i:bearer|basic|token|digest|negotiate|apikey|key|bot|aws4-hmac-sha256)[ ]+")
_SCHEMED = re.compile(rf"[ \t]{{0,8}}{_SCHEME.pattern}(\w+=\"[^\r\n]*|[^\s\"'`,<>{{}}\[\\]++)")
_COOKIES = re.compile(
    r"[ \t]{0,8}([\w.-]{1,256}=(?:\"[^\s\"]*\"|[^\s\"'\\;]*)(?:; ?[\w.-]+=(?:\"[^\s\"]*\"|[^\s\"'\\;]*))*+)"
)
_PLACEHOLDER = re.compile(r"\$\{?[A-Za-z_]+\}?|\$?\{\{?[^{}]*\}\}?|<[^<>]*>|[*.…$]+|%s|(?:\w+ )?\[REDACTED\]")
_CODE = re.compile(r"[A-Za-z_][A-Za-z_.]*[!?:*]*|[\W_]+|[0-9.]{1,3}")
_VARIABLE_OR_CONSTANT = re.compile(r"(?i).*(?:key|token|pass|secret|pw|[._]).*|none|null|nil|true|false")
_PLAIN_WORDS = re.compile(r"[^\W\d_]{1,15}(?:[ ,.'!]+[^\W\d_]{1,15})*+[.!]?")
_TOKEN_LIKE = re.compile(r"(?=\D*\d)(?=[^A-Za-z]*[A-Za-z])[\w.~+/=:-]{12,}", re.ASCII)


class _KnownSecrets:
    """The values that are credentials wherever they appear, in the spellings that they take in JSON and URLs."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._registered: set[str] = set()
        self._environment: dict[Any, Any] | None = None
        self._spellings: tuple[str, ...] = ()

    def register(self, value: str) -> None:
        with self._lock:
            if value not in self._registered:
                self._registered.add(value)
                self._environment = None

    def current(self) -> tuple[str, ...]:
        # An app may load its .env at any time. Comparing the undecoded mapping costs a fiftieth of reading os.environ.
        environment = getattr(os.environ, "_data", os.environ)
        if environment != self._environment:
            with self._lock:
                snapshot = dict(environment)
                values = self._registered | {
                    value.strip()
                    for name, value in os.environ.copy().items()
                    if len(value.strip()) >= _SHORTEST_VARIABLE
                    and names_credential_variable(name)
                    and not (os.path.isabs(value) and os.path.exists(value))
                }
                self._spellings = tuple({spelling for value in values for spelling in _spellings(value)})
                self._environment = snapshot
        return self._spellings


def _spellings(value: str) -> Iterator[str]:
    if (scheme := _SCHEME.match(value)) and len(value) - scheme.end() >= _SHORTEST_REGISTERED:
        value = value[scheme.end() :]
    yield from (value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace"))


_known = _KnownSecrets()


def register_secret(value: str) -> None:
    """Redact `value` wherever it appears from now on. One under six characters would match ordinary text."""
    if len(value.strip()) >= _SHORTEST_REGISTERED:
        _known.register(value.strip())


def redact_text(text: str) -> str:
    """Returns `text` itself when it holds no credential."""
    return _mask(text, _known.current())


def redact(data: Data) -> Data:
    """Redact plain data without changing it. Returns `data` itself when it holds no credential."""
    return cast(Data, _walk(data, _known.current()))


def _walk(value: Any, secrets: tuple[str, ...], kind: Kind | None = None) -> Any:
    if isinstance(value, str):
        return MARKER if kind and _is_credential(value, kind) else _mask(value, secrets)
    if isinstance(value, dict):
        return _walk_fields(value, secrets)
    if isinstance(value, list | tuple):
        items = [_walk(item, secrets, kind) for item in value]
        return value if all(new is old for new, old in zip(items, value, strict=True)) else items
    return MARKER if kind is Kind.SECRET and type(value) is int and value > 999 else value


def _walk_fields(fields: dict[Any, Any], secrets: tuple[str, ...]) -> dict[Any, Any]:
    masked: dict[Any, Any] = {}
    changed = False
    for name, value in fields.items():
        new_name, kind = name, None
        if isinstance(name, str):
            kind = kind_of_field(name) if len(name) <= _LONGEST_NAME else None
            if len(name) >= _SHORTEST_VARIABLE and (new_name := _mask(name, secrets)) in masked:
                new_name = f"{new_name} {len(masked)}"
        masked[new_name] = new_value = _walk(value, secrets, kind)
        changed = changed or new_value is not value or new_name is not name
    return masked if changed else fields


def _is_credential(value: str, kind: Kind) -> bool:
    if not value or _PLACEHOLDER.fullmatch(value):
        return False
    if kind is Kind.HEADER:
        if scheme := _SCHEME.match(value):
            return not _PLACEHOLDER.fullmatch(value, scheme.end())
        return not _PLAIN_WORDS.fullmatch(value)
    return kind is Kind.SECRET or bool(_TOKEN_LIKE.fullmatch(value))


def _mask(text: str, secrets: tuple[str, ...]) -> str:
    if len(text) < _SHORTEST_REGISTERED:
        return text
    spans: list[Span] = []
    for secret in secrets:
        if secret in text:
            spans += (match.span() for match in re.finditer(re.escape(secret), text))
    for anchor, pattern in _KEY_PATTERNS:
        if anchor in text:
            for match in pattern.finditer(text):
                spans.append((match.start(match.lastgroup or 0), match.end()))
    for sign, pattern in _SEPARATORS:
        if sign in text and (first := pattern.search(text)):
            spans += _named_values(text, pattern, first)
    for anchor, pattern in (("@", _URL_PASSWORD), ("earer ", _BEARER), ("V", _PRIVATE_KEY)):
        if anchor in text:
            spans += (match.span(1) for match in pattern.finditer(text) if not _PLACEHOLDER.fullmatch(match[1]))
    return _replace(text, spans) if spans else text


def _replace(text: str, spans: list[Span]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += (text[done:start], MARKER)
        done = max(done, end)
    masked = "".join(pieces) + text[done:]
    return text if masked == text else masked


def _named_values(text: str, separators: re.Pattern[str], separator: re.Match[str] | None) -> Iterator[Span]:
    """The values in `password=…`, `"api_key": "…"` and `Authorization: …`."""
    while separator:
        at = position = separator.end()
        reversed_name = _REVERSED_NAME.match(text[max(0, at - _LONGEST_NAME) : at - 1][::-1])
        if reversed_name and (kind := kind_of_field(name := reversed_name[1][::-1])):
            value, secret = _value_at(text, at, name, kind)
            if value and secret:
                yield value
            # Going on after a long value, secret or not, keeps the time linear.
            if value and (secret or value[1] - at > 1_000):
                position = value[1]
        separator = separators.search(text, position)


def _value_at(text: str, at: int, name: str, kind: Kind) -> tuple[Span | None, bool]:
    if quoted := _QUOTED.match(text, at):
        return quoted.span(2), _is_credential(quoted[2], kind)
    if kind is Kind.HEADER and (header := (_COOKIES if name[-1] in "eE" else _SCHEMED).match(text, at)):
        return header.span(1), not _PLACEHOLDER.fullmatch(header[1])
    bare = _BARE.match(text, at)
    if bare is None:
        return None, False
    value, following = bare[1], text[bare.end() : bare.end() + 1]
    if following in ("(", "[", "<") or not _is_credential(value, kind):
        return bare.span(1), False
    if not _CODE.fullmatch(value):
        return bare.span(1), True
    # A plain word is a value in `password=swordfish`, but not in `password: str` or `login(password=given)`.
    assigned = text[at - 1] == "=" and bare.start(1) == at and following not in (",", ")")
    return bare.span(1), (assigned and (name.isupper() or not _VARIABLE_OR_CONSTANT.fullmatch(value))) or (
        len(value) >= 24 and value.isalpha()
    )
