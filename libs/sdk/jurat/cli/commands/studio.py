"""Open the Studio on this folder's evaluations."""

import html
import os
import signal
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jurat.cli.output import Output, Styled, reports
from jurat.hosting.engine_process import EngineProcess, start_engine
from jurat.hosting.home import find_home
from jurat_common.errors import InvalidInput, Refused, TooLarge

if TYPE_CHECKING:
    from jurat.client.connection import Connection
    from jurat.worker.reloading import ReloadingWorker

_USUAL_PORT = 7420
_CHECK_SECONDS = 0.5


@click.command("studio")
@click.argument("files", metavar="[FILE...]", nargs=-1, type=click.Path(path_type=Path))
@click.option("--port", type=click.IntRange(0, 65535), help=f"{_USUAL_PORT} if it is free, and else any free port.")
@click.option("--open/--no-open", "browse", default=True, help="Whether to open a browser.")
@reports
def command(out: Output, files: tuple[Path, ...], port: int | None, browse: bool) -> None:
    """Open the Studio on this folder's evaluations, signed in, until Ctrl-C.

    The apps in FILE... get a worker, so that they can be run, resumed and regraded from the browser. They are
    loaded again when a suite, a file of cases or the app's code is edited.
    """
    home = find_home()
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        engine = stack.enter_context(closing(_start_engine(home, port)))
        out.shield()
        from jurat.client.connection import Connection
        from jurat_common.v1.access_pb2 import GetIdentityRequest

        connection = stack.enter_context(closing(Connection(engine.url, engine.api_key)))
        # An engine that cannot start says why in its first answer.
        connection.call(GetIdentityRequest())
        stopped = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: stopped.set())
        # A shell starts its background jobs with this signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        worker = _start_worker(stack, connection, files) if files else None
        apps = worker.apps if worker else []

        link = f"{engine.url}/signin#key={engine.api_key}"
        out.line(Styled(f"The Studio is at {link}", "bold"))
        out.line(f"Store: {home}")
        out.line(f"Ready to run: {', '.join(apps)}" if apps else "To start runs from it, use `jurat studio FILE`.")
        out.line("Press Ctrl-C to stop.")
        if os.environ.get("JURAT_URL"):
            out.note("This is the local store. The server at JURAT_URL has a Studio of its own, at that address.")
        out.value({"url": engine.url, "sign_in": link, "apps": apps})
        out.flush()
        if browse:
            _open_browser(stack, home, link)
        while not stopped.wait(_CHECK_SECONDS):
            if worker:
                _follow_edits(out, worker)


def _start_engine(home: Path, port: int | None) -> EngineProcess:
    try:
        return start_engine(home, port=_USUAL_PORT if port is None else port)
    except OSError as error:
        if port is None:
            return start_engine(home)
        raise Refused(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}", field="port") from error


def _start_worker(stack: ExitStack, connection: "Connection", files: tuple[Path, ...]) -> "ReloadingWorker":
    from jurat.client.runs import DEFAULT_ENVIRONMENT
    from jurat.worker.reloading import ReloadingWorker

    worker = ReloadingWorker(connection, files, DEFAULT_ENVIRONMENT)
    stack.callback(worker.stop)
    worker.load()
    return worker


def _follow_edits(out: Output, worker: "ReloadingWorker") -> None:
    worker.check()
    if worker.is_due():
        try:
            worker.load()
        except (InvalidInput, TooLarge) as error:
            out.note(f"Nothing can run until this is put right: {error.message}")
        else:
            out.note(f"Reloaded: {', '.join(worker.apps)}")


def _open_browser(stack: ExitStack, home: Path, link: str) -> None:
    """Through a private file, because other users can read the arguments of a browser, and the link holds the key."""
    import tempfile
    import webbrowser

    page = stack.enter_context(tempfile.NamedTemporaryFile("w", prefix="studio-", suffix=".html", dir=home))  # noqa: SIM115
    page.write(f'<!doctype html><meta http-equiv="refresh" content="0; url={html.escape(link)}"><title>Jurat</title>')
    page.flush()
    # A browser in the terminal, or one named by BROWSER, returns only when it is closed.
    threading.Thread(target=webbrowser.open, args=(Path(page.name).as_uri(),), daemon=True).start()
