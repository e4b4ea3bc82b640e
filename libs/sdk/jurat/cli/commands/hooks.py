"""Connect Claude Code: upload its sessions, and give it the approved guidelines."""

import contextlib
import os
import shlex
import sys
from pathlib import Path

import click

from jurat.cli import exit_codes
from jurat.cli.output import Output, Styled, reports
from jurat.cli.upload_view import report_upload
from jurat.hooks import events, uploads
from jurat.hooks.claude_settings import ClaudeSettings, local_settings_path, user_settings_path
from jurat.hooks.installation import Destination, Installation, checkout_here, hide_from_git
from jurat.hosting.home import find_home
from jurat_common.checkouts import repository_in
from jurat_common.durations import parse_duration
from jurat_common.errors import InvalidInput, JuratError, Refused
from jurat_common.phrasing import plural

_LONGEST_TIMEOUT_MS = 55_000
_LOG_LINES = 5

_user = click.option("--user", is_flag=True, help="For all of your repositories, instead of this one.")
_installation = click.option("--installation", "folder", type=click.Path(path_type=Path), required=True)


@click.group()
def command() -> None:
    """Connect Claude Code: upload each session when it ends, and start the next with the approved guidelines."""


@command.command()
@_user
@click.option("--url", metavar="URL", envvar="JURAT_URL", default="", help="In place of JURAT_URL.")
@click.option("--timeout", metavar="DURATION", default="3s", help="The longest that a hook may take (3s).")
@reports
def install(out: Output, user: bool, url: str, timeout: str) -> None:
    """Add the hooks, for the server at JURAT_URL with JURAT_API_KEY, or else for the embedded store.

    The address and key are tested, and then kept in a private file outside the repository.
    """
    checkout = checkout_here()
    settings = ClaudeSettings(_settings_path(user))
    destination = _choose_destination(url.strip().rstrip("/"), timeout, Path.home() if user else checkout)
    repo = repository_in(str(checkout))
    with destination.open() as client:
        from jurat_common.v1.access_pb2 import GetIdentityRequest

        identity = client.connection.call(GetIdentityRequest(), timeout=30).identity
        served = client.guidelines.serve(repo, preview=True)
    installation = Installation.of(settings.path)
    changed = installation.install(settings, destination)
    if not user:
        hide_from_git(checkout)

    found = {"repo": repo, "auto_evaluate": served.auto_evaluate, "guidelines": len(served.guidelines)}
    out.value({"settings": str(settings.path), "changed": changed, "destination": destination.name} | found)
    out.line(f"{'Installed the hooks' if changed else 'The hooks were already'} in {settings.path}.")
    if destination.url:
        out.line(f"Sessions go to {destination.url}, project {identity.project}, which took the key.")
        out.line(Styled(f"The address and key are in {installation.destination_path}.", "dim"))
    else:
        out.line(f"Sessions go to the store in {destination.home}.")
    out.line(f"{repo} has {plural(len(served.guidelines), 'approved guideline')}.")
    if not served.auto_evaluate:
        out.line(Styled("auto_evaluate is off", "warn"), " for it, so sessions are stored but not graded. To change:")
        out.line(f"  jurat settings set auto_evaluate on --repo {shlex.quote(repo)}")
    else:
        when = "when they end" if destination.url else "while `jurat serve` runs on that store"
        out.line(Styled("auto_evaluate is on", "good"), f" for it, so sessions are graded {when}.")
    if destination.url and list(identity.permissions) != ["sessions:write"]:
        out.note("The agent can read this key, and it allows more than the hooks need: only `sessions:write`.")
    if settings.disables_hooks:
        out.note(Styled(f"No hook runs while `disableAllHooks` is set in {settings.path}.", "warn"))


def _choose_destination(url: str, timeout: str, folder: Path) -> Destination:
    timeout_ms = parse_duration(timeout, field="timeout")
    if timeout_ms > _LONGEST_TIMEOUT_MS:
        raise InvalidInput("timeout: a hook may take 55s at most", field="timeout")
    if not url:
        with contextlib.chdir(folder):
            return Destination(home=str(find_home()), timeout_ms=timeout_ms)
    api_key = os.environ.get("JURAT_API_KEY", "").strip()
    if not api_key and sys.stdin.isatty():
        api_key = click.prompt(f"Key for {url}", hide_input=True, err=True).strip()
    if not api_key:
        raise InvalidInput("set JURAT_API_KEY to a key with the permission sessions:write", field="api_key")
    return Destination(url=url, api_key=api_key, timeout_ms=timeout_ms)


@command.command()
@_user
@reports
def uninstall(out: Output, user: bool) -> None:
    """Remove the hooks, and the address and key that were kept for them."""
    settings = ClaudeSettings(_settings_path(user))
    installation = Installation.of(settings.path)
    unsent = [str(waiting.path) for waiting in uploads.waiting(installation)] if installation.exists else []
    removed = installation.uninstall(settings)
    out.value({"settings": str(settings.path), "changed": removed, "not_uploaded": unsent})
    out.line(f"Removed the hooks from {settings.path}." if removed else f"{settings.path} has no hooks of Jurat's.")
    if unsent:
        out.line(f"{plural(len(unsent), 'session')} had not been uploaded. `jurat sessions add` takes:")
        for path in unsent:
            out.line(f"  {path}")


@command.command()
@reports
def status(out: Output) -> None:
    """Show the hooks of this repository and of the user, what waits for upload, and the end of their log."""
    found = []
    for settings in (ClaudeSettings(_settings_path(user)) for user in (False, True)):
        if not settings.has_jurat:
            continue
        installation = Installation.of(settings.path)
        destination, waiting = installation.destination().name, len(uploads.waiting(installation))
        log = installation.log_path.read_text(errors="replace") if installation.log_path.exists() else ""
        lines = log.splitlines()[-_LOG_LINES:]
        found.append({"settings": str(settings.path), "destination": destination, "waiting": waiting, "log": lines})
        out.line(Styled(str(settings.path), "bold"))
        out.line(f"  Sessions go to {destination}. Waiting for upload: {waiting:,}.")
        for line in lines:
            out.line(Styled(f"  {line}", "dim"))
    out.value(found)
    if not found:
        out.line("No hooks here. Add them with `jurat hooks install`.")


@command.command()
@_user
@click.option("--installation", "folder", type=click.Path(path_type=Path), hidden=True)
@click.option("--detached", is_flag=True, hidden=True)
@reports
def upload(out: Output, user: bool, folder: Path | None, detached: bool) -> int:
    """Upload now the sessions that the hooks could not."""
    installation = Installation(folder) if folder else Installation.of(_settings_path(user))
    if not installation.exists:
        raise Refused(f"no hooks are installed in {_settings_path(user)}; see `jurat hooks status`")
    added, failed = [], False
    try:
        for outcome in uploads.upload_waiting(installation, detached=detached):
            report_upload(out, outcome)
            if isinstance(outcome, uploads.Failure):
                failed = True
            else:
                added.append(outcome.id)
    except JuratError as error:
        if not detached:
            raise
        events.log(f"error: {error.message}; the uploads are kept for later")
    out.value({"uploaded": added})
    if not (added or failed or detached):
        out.line("Nothing is waiting.")
    return exit_codes.ERROR if failed else exit_codes.PASSED


@command.command()
@_installation
def start(folder: Path) -> None:
    """Run by Claude Code when a session starts."""
    events.on_start(Installation(folder))


@command.command()
@_installation
def end(folder: Path) -> None:
    """Run by Claude Code when a session ends."""
    events.on_end(Installation(folder))


def _settings_path(user: bool) -> Path:
    return user_settings_path() if user else local_settings_path(checkout_here())
