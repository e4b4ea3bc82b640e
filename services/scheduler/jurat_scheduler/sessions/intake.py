"""Makes sessions of transcripts: the same one again adds nothing, and a grown one updates its session."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING

from jurat_common import jsondoc, limits
from jurat_common.bus import Subject
from jurat_common.calls import Caller
from jurat_common.errors import InvalidInput, TooLarge
from jurat_common.ids import new_id
from jurat_common.phrasing import one_line
from jurat_common.remotes import repository_name
from jurat_common.v1 import sessions_pb2 as pb
from jurat_common.v1.repositories_pb2 import GetPolicyRequest, NoteRepositoriesRequest
from jurat_scheduler import fields
from jurat_scheduler.sessions import contents, finding, runs
from jurat_scheduler.sessions.tables import sessions
from jurat_scheduler.store import Row, Store, Tx

if TYPE_CHECKING:
    from jurat_common.transcripts import Header, Transcript

UNKNOWN_REPO = "unknown"

_ADDED, _UPDATED, _UNCHANGED = "added", "updated", "unchanged"


@dataclass(frozen=True, kw_only=True)
class Source:
    """What the sender says of a transcript."""

    repo: str
    repo_is_chosen: bool
    author: str
    live: bool


@dataclass(frozen=True)
class _Match:
    relation: str
    session: Row | None
    among: Sequence[Row]
    """The sessions that it was compared with."""


class Intake:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def add_sessions(self, request: pb.AddSessionsRequest, caller: Caller) -> pb.AddSessionsResponse:
        def read() -> list["Transcript"]:
            from jurat_common.transcripts import read_bytes

            is_text = request.transcript.lstrip().startswith(b'"')
            return read_bytes(jsondoc.load(request.transcript).encode() if is_text else request.transcript)

        added = pb.AddSessionsResponse()
        for transcript in await asyncio.to_thread(read):
            source = await self.source(transcript.header, request.repo, bool(request.repo), request, caller)
            added.sessions.append(await self._describe(*await self.add(transcript, source, caller.project), caller))
        return added

    async def upload_chunk(self, request: pb.UploadChunkRequest, caller: Caller) -> pb.UploadChunkResponse:
        fields.require_name(request.upload_id, "upload_id")
        if len(request.events) > limits.BATCH_BYTES:
            raise TooLarge(f"a part may hold {limits.BATCH_BYTES // limits.MIB} MiB of events", field="events")
        chunk = {"number": request.number} | await asyncio.to_thread(contents.pack, request.events)
        await self._store.write(lambda tx: contents.add_to_upload(tx, caller.project, request.upload_id, chunk))
        return pb.UploadChunkResponse()

    async def finish_upload(self, request: pb.FinishUploadRequest, caller: Caller) -> pb.FinishUploadResponse:
        header = await asyncio.to_thread(_checked_header, request.header)
        source = await self.source(header, request.repo, request.repo_is_chosen, request, caller)
        if not request.chunks:
            same = await self._store.write(lambda tx: _touch_same(tx, caller.project, header, source))
            return pb.FinishUploadResponse(session=await self._describe(same, _UNCHANGED, caller) if same else None)
        upload = await self._store.read(lambda tx: contents.of_upload(tx, caller.project, request.upload_id))
        try:
            transcript = await self._store.read(lambda tx: _rebuilt(tx, upload, request.chunks, header))
            session, change = await self.add(transcript, source, caller.project)
        finally:
            await self._store.write(lambda tx: contents.remove(tx, [upload or 0]), long=True)
        return pb.FinishUploadResponse(session=await self._describe(session, change, caller))

    async def source(
        self,
        header: "Header",
        repo: str,
        is_chosen: bool,
        request: pb.AddSessionsRequest | pb.FinishUploadRequest | pb.AddSpansRequest,
        caller: Caller,
    ) -> Source:
        """Also makes the repository known to the settings service, which checks its name."""
        repo = repository_name(repo) or header.remote or PureWindowsPath(header.cwd).name.strip() or UNKNOWN_REPO
        await self._store.runtime.peers.call(NoteRepositoriesRequest(repos=[repo]), caller)
        author = fields.limit_name(request.author, "author") or caller.key_name
        live = isinstance(request, pb.AddSpansRequest) or request.live
        return Source(repo=repo, repo_is_chosen=is_chosen, author=author, live=live)

    async def add(self, transcript: "Transcript", source: Source, project: str) -> tuple[Row, str]:
        """The session that holds the transcript, and what changed."""
        written = None
        while True:
            match = await self._store.read(lambda tx: _match(tx, project, transcript))
            if written is None and match.relation in ("grown", "different"):
                written = await contents.write(self._store, project, transcript)
            save = partial(_save, project=project, match=match, header=transcript.header, source=source)
            if saved := await self._store.write(partial(save, written=written), long=True):
                return saved

    async def _describe(self, session: Row, change: str, caller: Caller) -> pb.AddedSession:
        runtime, header = self._store.runtime, jsondoc.load(session.header)
        policy = (await runtime.peers.call(GetPolicyRequest(repos=[session.repo]), caller)).policy
        counted = ("format", "tool_calls", "events", "unknown_records", "cut_off_records", "missing_files")
        return pb.AddedSession(
            id=session.id,
            repo=session.repo,
            change=change,
            live=session.ends_at > runtime.clock(),
            auto_evaluate=policy.repositories[0].auto_evaluate,
            **{name: header[name] for name in counted},
        )


def _checked_header(document: bytes) -> "Header":
    from pydantic import ValidationError

    from jurat_common.transcripts import Header

    try:
        return Header.model_validate_json(document or b"null")
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, ("header", *first["loc"])))
        raise InvalidInput(f"{place}: {first['msg']}", field=place) from None


def _rebuilt(tx: Tx, upload: int | None, expected: int, header: "Header") -> "Transcript":
    from jurat_common.transcripts import rebuild

    numbers = contents.numbers(tx, upload)
    if upload is None or len(numbers) != expected or numbers != list(range(expected)):
        raise InvalidInput(f"the upload does not have the parts 0 to {expected - 1}; send it again", field="chunks")
    transcript = rebuild(header, contents.events(tx, upload))
    if not transcript.header.events:
        raise InvalidInput("the upload has no events", field="chunks")
    return transcript


def _with_key(tx: Tx, project: str, key: str) -> Sequence[Row]:
    return tx.rows(sessions.select().filter_by(project=project, key=key).order_by(sessions.c.pk))


def _match(tx: Tx, project: str, transcript: "Transcript") -> _Match:
    from jurat_common.transcripts import Header, relate

    header = transcript.header
    among = _with_key(tx, project, header.key)
    for session in sorted(among, key=lambda session: (session.content_hash != header.content_hash, -session.size)):
        known = Header.model_validate_json(session.header)
        relation = relate(known, contents.events(tx, session.transcript), header, transcript.events())
        if relation != "different":
            return _Match(relation, session, among)
    return _Match("different", None, among)


def _save(
    tx: Tx, *, project: str, match: _Match, header: "Header", source: Source, written: tuple[int, int] | None
) -> tuple[Row, str] | None:
    """None when another upload has changed what `match` was found among."""
    finding.take_turn(tx, project)
    if [row.transcript for row in _with_key(tx, project, header.key)] != [row.transcript for row in match.among]:
        return None
    contents.remove_unclaimed(tx)
    known = match.session
    if known is not None and (written is None or match.relation != "grown"):
        contents.remove(tx, written[:1] if written else ())
        return _amend(tx, known, source, may_end=match.relation == "same"), _UNCHANGED
    assert written is not None
    transcript, size = written
    contents.keep(tx, transcript)
    content = {
        "title": one_line(header.first_user_message, limits.NAME_CHARS),
        "content_hash": header.content_hash,
        "tool_calls": header.tool_calls,
        "size": size,
        "transcript": transcript,
        "header": jsondoc.dump(header),
        "graded": False,
        "updated_at": tx.now,
        "ends_at": tx.now + limits.SESSION_IDLE_MS * source.live,
    }
    if not source.live:
        tx.publish(Subject.SESSION_ENDED, project=project)
    if known is not None:
        contents.remove(tx, [known.transcript])
        tx.run(sessions.update().filter_by(pk=known.pk), **content)
        return _amend(tx, known, source, may_end=False), _UPDATED
    identity = {"id": new_id("ses"), "project": project, "key": header.key, "source_id": header.source_id}
    origin = {"repo": source.repo, "author": source.author, "started_at": header.started_at_ms or tx.now}
    (added,) = tx.rows(sessions.insert().returning(sessions), **identity, **origin, **content)
    return added, _ADDED


def _touch_same(tx: Tx, project: str, header: "Header", source: Source) -> Row | None:
    finding.take_turn(tx, project)
    same = tx.row(sessions.select().filter_by(project=project, key=header.key, content_hash=header.content_hash))
    return None if same is None else _amend(tx, same, source, may_end=True)


def _amend(tx: Tx, session: Row, source: Source, *, may_end: bool) -> Row:
    this = sessions.c.pk == session.pk
    if source.repo_is_chosen and source.repo != session.repo:
        tx.run(sessions.update().where(this), repo=source.repo)
        tx.publish(Subject.QUEUE_CHANGED, project=session.project)
    if may_end and not source.live and session.ends_at > tx.now:
        tx.run(sessions.update().where(this), ends_at=tx.now)
        tx.publish(Subject.SESSION_ENDED, project=session.project)
    (amended,) = tx.rows(sessions.select().where(this))
    if amended.ends_at > tx.now:
        runs.withdraw_automatic(tx, runs.of_session(session.pk))
    return amended
