"""Sends what a ledger holds, in the foreground or in a process that outlives the hook."""

from __future__ import annotations

import contextlib
import fcntl
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from jurat.hooks.ledger import Ledger, Unsent
from jurat_common.errors import InvalidInput, JuratError, PermissionDenied, Unauthenticated, Unavailable

if TYPE_CHECKING:
    from jurat.client import Client
    from jurat.client.session_results import AddedSession
    from jurat.hooks.installation import Installation

# Whoever holds this lock is next to upload, and will see all that was noted before it lets go. So a hook that finds
# it taken starts nothing, and a server that hangs ties up two processes at most.
_NEXT, _UPLOADING = "next.lock", "uploading.lock"


class Failure(NamedTuple):
    path: Path
    message: str


def send(client: Client, ledger: Ledger, transcripts: Iterable[Unsent]) -> Iterator[AddedSession | Failure]:
    """Raises when the server is away or refuses the key. What was not sent stays in the ledger."""
    from jurat_common.transcripts.files import NoTranscript, read_file

    for unsent in transcripts:
        try:
            for transcript in read_file(unsent.path):
                yield client.sessions.upload(transcript, repo=unsent.repo, live=unsent.live)
        except NoTranscript:
            pass
        except InvalidInput as error:
            # It would be refused again, until it changes.
            yield Failure(unsent.path, error.message)
        except (Unavailable, Unauthenticated, PermissionDenied):
            raise
        except JuratError as error:
            yield Failure(unsent.path, error.message)
            continue
        ledger.mark_sent(unsent)


def waiting(installation: Installation) -> list[Unsent]:
    """A session that is going on is left to its end hook, so that it is not graded, and paid for, twice."""
    return [unsent for unsent in Ledger(installation.folder).unsent() if not unsent.live]


def upload_waiting(installation: Installation, *, detached: bool = False) -> Iterator[AddedSession | Failure]:
    """Waits for uploads that are under way. A `detached` process has been handed its turn as standard input."""
    with (
        open(0 if detached else installation.folder / _NEXT, "ab") as turn,
        (installation.folder / _UPLOADING).open("ab") as uploading,
    ):
        fcntl.flock(turn, fcntl.LOCK_EX)
        fcntl.flock(uploading, fcntl.LOCK_EX)
        fcntl.flock(turn, fcntl.LOCK_UN)
        if transcripts := waiting(installation):
            with installation.destination().open() as client:
                yield from send(client, Ledger(installation.folder), transcripts)


def upload_detached(installation: Installation) -> None:
    with (
        contextlib.suppress(BlockingIOError),
        (installation.folder / _NEXT).open("ab") as turn,
        installation.log_path.open("ab") as log,
    ):
        fcntl.flock(turn, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # It shares no pipe, process group or folder with the agent, which waits for the first and ends the second.
        command = [*installation.command("upload"), "--detached"]
        subprocess.Popen(command, stdin=turn, stdout=log, stderr=log, cwd=installation.folder, start_new_session=True)
