"""Remove evaluations with their attempts and errors."""

import click

from jurat.cli.output import Output, reports
from jurat.client import Client


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@reports
def command(out: Output, ids: tuple[str, ...]) -> None:
    """Remove ended evaluations with their attempts and errors. This cannot be undone."""
    deleted = []
    with Client(create=False) as client:
        from jurat_common.v1.evaluations_pb2 import DeleteEvaluationRequest

        for evaluation_id in ids:
            deleted.append(client.connection.call(DeleteEvaluationRequest(id=evaluation_id)).id)
            out.line(f"Deleted {deleted[-1]}.")
    out.value({"deleted": deleted})
