"""Add, grade and read coding-agent sessions."""

from __future__ import annotations

import itertools
import os
from typing import TYPE_CHECKING

import click

from jurat.cli import exit_codes
from jurat.cli.output import Output, Styled, reports
from jurat.cli.running import interruptible
from jurat.cli.session_scores import scores
from jurat.cli.session_to_case import to_case
from jurat.cli.session_watch import watch
from jurat.client import Client
from jurat_common.errors import InvalidInput
from jurat_common.phrasing import plural

if TYPE_CHECKING:
    from jurat.client.session_results import AddedSession, SessionEvaluation
    from jurat.results import Progress

_NEIGHBOURS = 3


@click.group()
def command() -> None:
    """Add, grade and read coding-agent sessions. Wherever an ID is taken, `last` stands for the newest."""


command.add_command(scores)
command.add_command(to_case)
command.add_command(watch)


@command.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--repo", metavar="NAME", default="", help="In place of the `origin` remote of each session's folder.")
@click.option("--live", is_flag=True, help="The sessions are still going on; they end after 30 idle minutes.")
@reports
def add(out: Output, paths: tuple[str, ...], repo: str, live: bool) -> int:
    """Add transcripts from files and folders: Claude Code, Codex, OpenAI or Anthropic messages, OTLP and ATIF.

    Credentials are masked first. A file that was added before adds nothing, and one that has grown updates its session.
    """
    with Client() as client:
        from jurat.client.session_results import AddedSession
        from jurat.values import as_json

        outcomes = list(client.sessions.add_each(paths, repo=repo, live=live))
    added = [outcome for outcome in outcomes if isinstance(outcome, AddedSession)]
    unread = [outcome for outcome in outcomes if not isinstance(outcome, AddedSession)]
    errors = [outcome.error for outcome in unread if not (added and outcome.is_bystander)]
    if added:
        out.value([as_json(session) for session in added])
        _print_added(out, added, len(unread) - len(errors))
    for error in errors[0 if added else 1 :]:
        out.note(Styled("error: ", "bad"), error.message)
    if not added:
        raise errors[0]
    return exit_codes.ERROR if errors else exit_codes.PASSED


def _print_added(out: Output, added: list[AddedSession], bystanders: int) -> None:
    from jurat.cli.session_view import skipped

    rows = [(s.id, s.change, s.format, s.repo, f"{s.tool_calls:,}", os.path.basename(s.path)) for s in added]
    out.table(("id", "change", "format", "repository", "tool calls", "file"), rows)
    for session in filter(skipped, added):
        out.line(Styled(f"{session.path}: {skipped(session)}", "warn"))
    if bystanders:
        out.line(Styled(f"Passed over {plural(bystanders, 'other JSON file')}.", "dim"))
    if any(session.auto_evaluate and session.tool_calls for session in added):
        out.line("auto_evaluate is on, so sessions with a tool call are queued when they end. See: jurat queue")
    else:
        out.line(f"Grade one with: jurat sessions evaluate {added[-1].id}")


@command.command("list")
@click.option("--limit", "-n", type=click.IntRange(min=1), metavar="N", default=20, help="How many to list (20).")
@click.option("--repo", metavar="NAME", default="")
@click.option("--author", metavar="NAME", default="")
@click.option("--grade", "grades", type=click.Choice(["pass", "warn", "fail", "none"]), multiple=True)
@click.option("--search", metavar="TEXT", default="", help="Text in the opening request.")
@reports
def list_(out: Output, limit: int, repo: str, author: str, grades: tuple[str, ...], search: str) -> None:
    """List sessions with their scores, the last added first. `!` marks a mean that holds a failed question."""
    with Client(create=False) as client:
        from jurat.cli.session_view import print_table
        from jurat.values import as_json

        listed = client.sessions.list(repo=repo, author=author, grades=grades, search=search)
        found = list(itertools.islice(listed, limit + 1))
    out.value([as_json(session) for session in found[:limit]])
    if not found:
        filtered = repo or author or grades or search
        out.line("No session matches." if filtered else "No sessions yet. Add some with `jurat sessions add PATH`.")
        return
    print_table(out, found[:limit])
    if len(found) > limit:
        (out.note if out.json else out.line)(f"There are more: raise --limit above {limit}.")


@command.command()
@click.argument("session_id", metavar="ID")
@click.option("--transcript", is_flag=True, help="Print the transcript's events instead.")
@click.option("--around", type=click.IntRange(min=1), metavar="N", help="Print event N and its neighbours instead.")
@reports
def show(out: Output, session_id: str, transcript: bool, around: int | None) -> None:
    """Show a session with its verdicts and retrospective. ID may also be that of one of its evaluations."""
    with Client(create=False) as client:
        from jurat.cli.session_view import print_events, report_session
        from jurat.values import as_json

        session = client.sessions.get(session_id)
        if not (transcript or around):
            report_session(out, session)
            return
        if around and around > session.events:
            raise InvalidInput(f"{session.id} has {plural(session.events, 'event')}", field="around")
        events = client.sessions.events(session.id, start=max(1, (around or 0) - _NEIGHBOURS))
        if around:
            events = itertools.takewhile(lambda event: event.index <= around + _NEIGHBOURS, events)
        out.value(map(as_json, events))
        print_events(out, events)


@command.command()
@click.argument("session_id", metavar="ID")
@click.option("--judge", metavar="auto|agent|PROVIDER[:MODEL]", default="", help="In place of `sessions.judge`.")
@click.option("--queue", "queued", is_flag=True, help="Do not wait: leave it to a server, ahead of automatic runs.")
@reports
def evaluate(out: Output, session_id: str, judge: str, queued: bool) -> int:
    """Grade a session now, and wait for the result."""
    with interruptible(), Client(create=False) as client:
        from jurat.cli.queue_view import report_enqueued
        from jurat.cli.session_view import print_evaluation
        from jurat.values import as_json

        if queued:
            report_enqueued(out, client.queue.enqueue(session_id, judge=judge))
            return exit_codes.PASSED
        evaluation = _see_through(out, client, client.sessions.start(session_id, judge=judge))
    out.value(as_json(evaluation))
    print_evaluation(out, evaluation)
    return exit_codes.of_evaluation(evaluation.status)


def _see_through(out: Output, client: Client, started: SessionEvaluation) -> SessionEvaluation:
    questions, announced = len(started.questions), False

    def tell(progress: Progress) -> None:
        nonlocal announced
        if progress.evaluation.verdicts == questions and not (announced or progress.evaluation.ended):
            announced = True
            out.note(Styled("Writing the retrospective.", "dim"))

    out.note(Styled(started.id, "dim"), f"  Asking {plural(questions, 'question')} about {started.session_id}.")
    try:
        return client.sessions.wait(started, on_progress=tell)
    except KeyboardInterrupt:
        return client.sessions.get(started.id).evaluation or started


@command.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@reports
def delete(out: Output, ids: tuple[str, ...]) -> None:
    """Remove sessions with their transcripts and evaluations. This cannot be undone."""
    with Client(create=False) as client:
        deleted = list(dict.fromkeys(client.sessions.get(session_id).id for session_id in ids))
        for session_id in deleted:
            out.line(f"Deleted {client.sessions.delete(session_id)}.")
    out.value({"deleted": deleted})
