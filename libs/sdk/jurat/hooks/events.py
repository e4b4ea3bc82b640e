"""What runs when a Claude Code session starts and ends. Whatever happens, it leaves in time, quietly and with 0."""

import contextlib
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, NoReturn

from jurat.hooks.installation import Installation
from jurat.hooks.ledger import Ledger
from jurat.hooks.uploads import upload_detached
from jurat_common.checkouts import repository_in
from jurat_common.errors import InvalidInput
from jurat_common.judging.environment import AGENT_JUDGE_MARKER

# Claude Code takes 10,000 characters from a hook.
_CONTEXT_CHARS = 8_000
_LOG_BYTES = 1 << 20


class _Event(NamedTuple):
    transcript: Path
    repo: str


def log(message: str) -> None:
    """Standard error is the installation's log, in a hook and in the upload that it starts."""
    print(time.strftime("%Y-%m-%d %H:%M:%S"), message, file=sys.stderr, flush=True)


def on_start(installation: Installation) -> NoReturn:
    _run(installation, _start)


def on_end(installation: Installation) -> NoReturn:
    _run(installation, _end)


def _start(installation: Installation, event: _Event) -> None:
    # A full disk should not cost the agent its guidelines.
    with _logging_failure():
        Ledger(installation.folder).note([event.transcript], repo=event.repo)
        upload_detached(installation)
    with installation.destination().open() as client:
        if text := client.guidelines.serve(event.repo, max_chars=_CONTEXT_CHARS).text:
            answer = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}
            print(json.dumps(answer), flush=True)


def _end(installation: Installation, event: _Event) -> None:
    Ledger(installation.folder).note([event.transcript], repo=event.repo, ended=True)
    upload_detached(installation)


def _run(installation: Installation, act: Callable[[Installation, _Event], None]) -> NoReturn:
    def work() -> None:
        with _logging_failure():
            transcript, folder = _read_input()
            if not installation.yields_in(folder):
                act(installation, _Event(transcript, repository_in(str(folder))))

    try:
        if os.environ.get(AGENT_JUDGE_MARKER) != "1" and installation.exists:
            _log_to(installation.log_path)
            with _logging_failure():
                destination = installation.destination()
                # A thread, because no socket timeout bounds a name lookup, a dripping reply or an open input.
                worker = threading.Thread(target=work, daemon=True)
                worker.start()
                worker.join(destination.timeout_ms / 1000)
                if worker.is_alive():
                    log(f"error: a hook for {destination.name} gave up after {destination.timeout_ms} ms")
    finally:
        os._exit(0)


def _read_input() -> tuple[Path, Path]:
    """The session's transcript and folder."""
    try:
        event = json.load(sys.stdin.buffer)
        return Path(event["transcript_path"]).expanduser().absolute(), Path(event["cwd"]).absolute()
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InvalidInput("a hook's input is not a JSON object with `transcript_path` and `cwd`") from error


def _log_to(path: Path) -> None:
    with contextlib.suppress(OSError), path.open("ab") as file:
        if file.tell() > _LOG_BYTES:
            file.truncate(0)
        os.dup2(file.fileno(), sys.stderr.fileno())


@contextlib.contextmanager
def _logging_failure() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        with contextlib.suppress(OSError):
            log(f"error: {error}")
