"""Finds the endpoints for a path."""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from urllib.parse import unquote

from jurat_gateway.exchange import Exchange

Endpoint = Callable[[Exchange], Awaitable[None]]
Route = tuple[str, str, Endpoint]
"""A verb, a path such as `/v1/evaluations/{id}:cancel`, and what answers it."""

_PARAMETER = re.compile(r"{(\w+)}")


class Router:
    def __init__(self, routes: Iterable[Route]) -> None:
        by_path: defaultdict[str, dict[str, Endpoint]] = defaultdict(dict)
        for verb, path, endpoint in routes:
            by_path[path][verb] = endpoint
        self._fixed = {path: verbs for path, verbs in by_path.items() if "{" not in path}
        # The path with the most fixed text comes first, so that `{id}` does not swallow `{id}:cancel`.
        templates = sorted(by_path.keys() - self._fixed, key=lambda path: (-len(_PARAMETER.sub("", path)), path))
        self._templates = [
            (path.partition("{")[0], _PARAMETER.sub(r"(?P<\1>[^/]+)", path), by_path[path]) for path in templates
        ]

    def match(self, raw_path: str) -> tuple[dict[str, Endpoint], dict[str, str]]:
        """The endpoints by verb, and the path's parameters. The path is still escaped, so an id may hold a slash."""
        if verbs := self._fixed.get(raw_path):
            return verbs, {}
        for prefix, pattern, verbs in self._templates:
            # Patterns are compiled at first use, which spares a command's start those that it never needs.
            if raw_path.startswith(prefix) and (found := re.fullmatch(pattern, raw_path)):
                return verbs, {name: unquote(value) for name, value in found.groupdict().items()}
        return {}, {}
