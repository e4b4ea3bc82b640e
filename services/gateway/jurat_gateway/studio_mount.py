"""Serves the Studio beside the API. It loads at the first request for a page, which most engines never get."""

from collections.abc import Mapping
from functools import cached_property

from jurat_gateway.entry import Gateway
from jurat_gateway.exchange import App, Receive, Scope, Send
from jurat_gateway.rest import Checks, RestApp

_API_PATHS = ("/v1/", "/healthz", "/readyz", "/openapi.json")


class RestAndStudio(RestApp):
    """The API on its own paths, and pages on all others."""

    def __init__(self, gateway: Gateway, checks: Checks | None, env: Mapping[str, str]) -> None:
        super().__init__(gateway, checks)
        self._env = env

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = super().__call__ if scope["path"].startswith(_API_PATHS) else self._studio
        await answer(scope, receive, send)

    @cached_property
    def _studio(self) -> App:
        from jurat_gateway.studio.application import create_studio

        return create_studio(self.gateway, self._env)
