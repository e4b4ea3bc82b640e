"""`POST /v1/traces`: OTLP over HTTP, whose GenAI spans become live sessions."""

import asyncio
from typing import Any
from urllib.parse import parse_qsl

from jurat_common import jsondoc
from jurat_common.contracts import PROTOBUF_MEDIA_TYPE
from jurat_common.errors import InvalidInput, PermissionDenied
from jurat_common.v1.sessions_pb2 import AddSpansRequest
from jurat_gateway.entry import Gateway
from jurat_gateway.exchange import Exchange

_PERMISSION = "sessions:write"


async def receive_traces(gateway: Gateway, exchange: Exchange) -> None:
    access = await gateway.admit_bearer(exchange.header(b"authorization"))
    if not await access.allows(_PERMISSION):
        raise PermissionDenied(f"sending traces needs a key with the permission {_PERMISSION}")
    binary = exchange.header(b"content-type").startswith(PROTOBUF_MEDIA_TYPE)
    query = dict(parse_qsl(exchange.scope["query_string"].decode(errors="replace")))
    request = AddSpansRequest(
        spans=await asyncio.to_thread(_masked_spans, await exchange.body(), binary),
        repo=exchange.header(b"jurat-repo") or query.get("repo", ""),
        author=exchange.header(b"jurat-author") or query.get("author", ""),
    )
    await gateway.peers.call(request, access.caller)
    # An ExportTraceServiceResponse that reports full success is empty.
    await (exchange.reply(b"", PROTOBUF_MEDIA_TYPE) if binary else exchange.reply_json({}))


def _masked_spans(body: bytes, binary: bool) -> bytes:
    from jurat_common.transcripts import read_spans

    return jsondoc.dump(read_spans(_from_protobuf(body) if binary else _from_json(body)))


def _from_protobuf(body: bytes) -> Any:
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    try:
        return ExportTraceServiceRequest.FromString(body)
    except DecodeError as error:
        raise InvalidInput("the body is not an OTLP ExportTraceServiceRequest") from error


def _from_json(body: bytes) -> Any:
    from jurat_common.transcripts.spans import recognises

    document = jsondoc.parse(body, where="the body")
    if not isinstance(document, dict) or (document and not recognises(document)):
        raise InvalidInput("the body is not an OTLP ExportTraceServiceRequest: it has no list `resourceSpans`")
    return document
