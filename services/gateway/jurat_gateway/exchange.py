"""One HTTP request and its reply, on bare ASGI: a framework's import and layers would be paid by every command."""

import zlib
from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from typing import Any

from jurat_common import jsondoc, limits
from jurat_common.errors import InvalidInput, JuratError, TooLarge, Unauthenticated

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[MutableMapping[str, Any]]]
Send = Callable[[MutableMapping[str, Any]], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]
Header = tuple[bytes, bytes]

JSON_MEDIA_TYPE = "application/json"
_ALWAYS = ((b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff"))
_GZIP = 16 + zlib.MAX_WBITS


class Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.scope = scope
        self.path_parameters: dict[str, str] = {}
        self._receive = receive
        self._send = send
        self._headers: dict[bytes, bytes] = dict(scope["headers"])

    def header(self, name: bytes) -> str:
        return self._headers.get(name, b"").decode(errors="replace")

    async def body(self) -> bytes:
        """The whole body, decompressed. Raises TooLarge as soon as it is known to be past the limit."""
        _check_size(int(self.header(b"content-length") or 0))
        chunks, size, more = [], 0, True
        while more:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise InvalidInput("the connection closed before the end of the body")
            chunks.append(message["body"])
            size += len(chunks[-1])
            _check_size(size)
            more = message["more_body"]
        return _decompress(b"".join(chunks), self.header(b"content-encoding").lower())

    async def disconnected(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass

    async def reply(self, body: bytes, media_type: str, status: int = 200, headers: Iterable[Header] = ()) -> None:
        await self.start(media_type, status, [(b"content-length", b"%d" % len(body)), *headers])
        await self.write(body, last=True)

    async def reply_json(self, value: Any, status: int = 200, headers: Iterable[Header] = ()) -> None:
        await self.reply(jsondoc.dump(value), JSON_MEDIA_TYPE, status, headers)

    async def refuse(self, error: JuratError, headers: Iterable[Header] = ()) -> None:
        if isinstance(error, Unauthenticated):
            headers = [(b"www-authenticate", b"Bearer")]
        await self.reply_json(error.to_json(), error.http_status, headers)

    async def start(self, media_type: str, status: int = 200, headers: Iterable[Header] = ()) -> None:
        every = [(b"content-type", media_type.encode()), *_ALWAYS, *headers]
        await self._send({"type": "http.response.start", "status": status, "headers": every})

    async def write(self, data: bytes, *, last: bool = False) -> None:
        await self._send({"type": "http.response.body", "body": data, "more_body": not last})


def _check_size(size: int) -> None:
    if size > limits.BODY_BYTES:
        raise TooLarge(f"the body is larger than {limits.BODY_BYTES // limits.MIB} MiB")


def _decompress(body: bytes, encoding: str) -> bytes:
    if encoding in ("", "identity"):
        return body
    if encoding != "gzip":
        raise InvalidInput("Content-Encoding must be gzip, or be left out")
    stream = zlib.decompressobj(_GZIP)
    try:
        plain = stream.decompress(body, limits.BODY_BYTES + 1)
    except zlib.error as error:
        raise InvalidInput(f"the body is not valid gzip: {error}") from error
    _check_size(len(plain))
    if not stream.eof or stream.unused_data:
        raise InvalidInput("the body is not one whole gzip stream")
    return plain
