"""Calls to a gateway, over its REST routes with protobuf bodies."""

import base64
import contextlib
import http.client
import json
import socket
import threading
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar, cast
from urllib.parse import quote, unquote, urlencode, urlsplit

from google.protobuf.message import DecodeError

from jurat_common import wire
from jurat_common.addresses import proxy_for
from jurat_common.contracts import PROTOBUF_MEDIA_TYPE, Request, Response, method_of
from jurat_common.errors import InvalidInput, JuratError, Unavailable, error_from_code

DEFAULT_TIMEOUT = 120.0
# Servers close idle connections after five seconds or more. A call that raced with that could not be sent again.
_IDLE_SECONDS = 2.0
# A gateway says something on an open stream every few seconds.
_SILENCE_SECONDS = 30.0
_RETRY_SECONDS = 0.25
# A gateway that has answered before will be back. One that never has may be a wrong address.
_BRIEF_OUTAGE_SECONDS = 30.0
_FIRST_ANSWER_SECONDS = 3.0
_EVENT_STREAM = "text/event-stream"

Result = TypeVar("Result")


@dataclass(frozen=True)
class _Proxy:
    host: str
    port: int
    credentials: dict[str, str]


class Connection:
    """Blocking and thread-safe. Raises the gateway's error, or Unavailable when there is no answer."""

    def __init__(self, url: str, api_key: str) -> None:
        try:
            address = urlsplit(url)
            self._host, self._port = address.hostname or "", address.port
        except ValueError as error:
            raise InvalidInput(f"the gateway's address cannot be read: {error}", field="url") from error
        if address.scheme not in ("http", "https") or not self._host or "@" in address.netloc:
            raise InvalidInput("the gateway's address must look like http://HOST:7410", field="url")
        if not (api_key.isascii() and api_key.isprintable()):
            raise InvalidInput("the API key holds a character that no key has", field="api_key")
        self.url = url.rstrip("/")
        self._secure = address.scheme == "https"
        self._prefix = address.path.rstrip("/")
        self._authorization = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self._proxy = _find_proxy(url)
        if self._proxy and not self._secure:
            self._prefix = f"http://{address.netloc}{self._prefix}"
            self._authorization |= self._proxy.credentials
        self._lock = threading.Lock()
        self._idle: list[tuple[float, http.client.HTTPConnection]] = []
        self._busy: set[http.client.HTTPConnection] = set()
        self._closed = False
        self._has_answered = False
        self.retry_reads_until = 0.0
        """On the monotonic clock. `call` sends nothing else again."""

    def call(self, request: Request[Response], *, timeout: float | None = None) -> Response:
        """`timeout` is in seconds, and bounds each wait for the gateway."""
        method = method_of(request)
        while True:
            try:
                with self._exchange(request, PROTOBUF_MEDIA_TYPE, timeout or DEFAULT_TIMEOUT) as reply:
                    return cast(Response, method.response.FromString(reply.read()))
            except Unavailable:
                # A result is given without the details of its errors, so diagnostics is not waited for.
                needed = method.http and method.http.verb == "GET" and method.owner != "diagnostics"
                if not needed or self._closed or time.monotonic() > self.retry_reads_until:
                    raise
            time.sleep(_RETRY_SECONDS)

    def despite_outage(self, step: Callable[[], Result]) -> Result:
        """Take a step that is safe to repeat, and take it again for a short while if the gateway is unavailable."""
        away_since = None
        while True:
            try:
                return step()
            except Unavailable:
                away_since = away_since or time.monotonic()
                patience = _BRIEF_OUTAGE_SECONDS if self._has_answered else _FIRST_ANSWER_SECONDS
                if self._closed or time.monotonic() - away_since >= patience:
                    raise
            time.sleep(_RETRY_SECONDS)

    def stream(self, request: Request[Response], *, duration: float | None = None) -> Generator[Response, None, None]:
        """With a `duration` in seconds, the stream is cut after that long, as by a disconnect."""
        kind = method_of(request).response
        with self._exchange(request, _EVENT_STREAM, _SILENCE_SECONDS, duration) as reply:
            for data in _events(reply):
                if "error" in data:
                    raise _error_in(data)
                yield cast(Response, wire.from_json(kind, data))

    def pages(self, request: Request[Response]) -> Iterator[Response]:
        """Every page of a list call, each fetched when it is needed."""
        following: Any = type(request)()
        following.CopyFrom(request)
        while True:
            page = self.call(following)
            yield page
            following.page_token = page.next_page_token
            if not following.page_token:
                return

    def close(self) -> None:
        """Calls that other threads are waiting on fail as Unavailable."""
        with self._lock:
            self._closed = True
            for _, link in self._idle:
                link.close()
            self._idle.clear()
            for link in self._busy:
                _cut(link)

    @contextlib.contextmanager
    def _exchange(
        self, request: Request[Any], accept: str, timeout: float, duration: float | None = None
    ) -> Iterator[http.client.HTTPResponse]:
        verb, target, body = _route(request)
        headers = self._authorization | {"Accept": accept, "Content-Type": PROTOBUF_MEDIA_TYPE}
        link = self._take(timeout)
        reusable = False
        cutter = None if duration is None else threading.Timer(duration, _cut, [link])
        try:
            if cutter:
                cutter.daemon = True
                cutter.start()
            link.request(verb, self._prefix + target, body, headers)
            with link.getresponse() as reply:
                if reply.status >= 300 or not reply.getheader("Content-Type", "").startswith(accept):
                    raise self._refusal(reply)
                self._has_answered = True
                yield reply
            reusable = cutter is None
        except (OSError, http.client.HTTPException, DecodeError) as error:
            cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
            route = f" through the proxy {self._proxy.host}:{self._proxy.port}" if self._proxy else ""
            raise Unavailable(f"no answer from the gateway at {self.url}{route}: {cause}") from error
        finally:
            if cutter:
                cutter.cancel()
            self._give_back(link, reusable=reusable)

    def _take(self, timeout: float) -> http.client.HTTPConnection:
        with self._lock:
            if self._closed:
                raise Unavailable(f"the connection to {self.url} is closed")
            while self._idle and time.monotonic() - self._idle[0][0] > _IDLE_SECONDS:
                self._idle.pop(0)[1].close()
            link = self._idle.pop()[1] if self._idle else self._new_link()
            link.timeout = timeout
            if link.sock is not None:
                link.sock.settimeout(timeout)
            self._busy.add(link)
            return link

    def _new_link(self) -> http.client.HTTPConnection:
        kind = http.client.HTTPSConnection if self._secure else http.client.HTTPConnection
        port = self._port or kind.default_port
        if self._proxy is None:
            return kind(self._host, port)
        link = kind(self._proxy.host, self._proxy.port)
        if self._secure:
            link.set_tunnel(self._host, port, self._proxy.credentials)
        return link

    def _give_back(self, link: http.client.HTTPConnection, *, reusable: bool) -> None:
        with self._lock:
            self._busy.discard(link)
            if reusable and not self._closed:
                self._idle.append((time.monotonic(), link))
            else:
                link.close()

    def _refusal(self, reply: http.client.HTTPResponse) -> JuratError:
        try:
            error = _error_in(json.loads(reply.read()))
        except (ValueError, KeyError, TypeError):
            # A proxy or load balancer answers like this while the gateway restarts.
            kind = Unavailable if reply.status >= 500 else JuratError
            return kind(f"{self.url} answered {reply.status} {reply.reason}, and not as a Jurat gateway does")
        self._has_answered = True
        return error


def _find_proxy(url: str) -> _Proxy | None:
    if (proxy := proxy_for(url)) is None:
        return None
    # The address is not quoted back, because it may hold a password.
    refusal = InvalidInput(f"{urlsplit(url).scheme.upper()}_PROXY must look like http://HOST:PORT")
    try:
        address = urlsplit(proxy)
        port = address.port or http.client.HTTP_PORT
    except ValueError:
        raise refusal from None
    if address.scheme != "http" or not address.hostname:
        raise refusal
    login = base64.b64encode(unquote(f"{address.username}:{address.password or ''}").encode()).decode()
    return _Proxy(address.hostname, port, {"Proxy-Authorization": f"Basic {login}"} if address.username else {})


def _cut(link: http.client.HTTPConnection) -> None:
    if (open_socket := link.sock) is not None:
        with contextlib.suppress(OSError):
            open_socket.shutdown(socket.SHUT_RDWR)


def _route(request: Request[Any]) -> tuple[str, str, bytes | None]:
    method = method_of(request)
    rule = method.http
    if rule is None:
        raise InvalidInput(f"{method.name} is not a public call")
    in_path = {name: quote(str(getattr(request, name)), safe="") for name in rule.path_fields}
    for name, value in in_path.items():
        if not value:
            raise InvalidInput(f"{name} is empty", field=name)
    path = rule.path.format(**in_path)
    if rule.has_body:
        return rule.verb, path, request.SerializeToString()
    query = [
        (field.name, str(item).lower() if isinstance(item, bool) else item)
        for field, value in request.ListFields()
        if field.name not in in_path
        for item in (value if field.is_repeated else [value])
    ]
    return rule.verb, f"{path}?{urlencode(query)}" if query else path, None


def _events(reply: http.client.HTTPResponse) -> Iterator[Any]:
    """The data of each server-sent event. One that a disconnect cut short is dropped."""
    lines: list[bytes] = []
    for line in reply:
        if line.startswith(b"data:"):
            lines.append(line.removeprefix(b"data:"))
        elif lines and not line.strip():
            yield json.loads(b"".join(lines))
            lines.clear()


def _error_in(data: Any) -> JuratError:
    detail = data["error"]
    return error_from_code(detail["code"], detail["message"], detail.get("field"))
