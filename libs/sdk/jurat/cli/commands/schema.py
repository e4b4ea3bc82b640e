"""Print the JSON Schema of the suite file, for editors."""

import json

import click

from jurat.cli.output import Output, reports


@click.command()
@reports
def command(out: Output) -> None:
    """Print the JSON Schema of the suite file, with which editors complete and check its keys."""
    from jurat_common.documents.file_schema import suite_file_schema

    out.binary().write(json.dumps(suite_file_schema(), indent=2).encode() + b"\n")
