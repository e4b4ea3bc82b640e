"""Write an evaluation's attempts as JSONL or CSV."""

import shutil
import sys
import tempfile
from pathlib import Path

import click

from jurat.cli.output import Output, reports
from jurat.cli.text import safe
from jurat.client import Client
from jurat_common.errors import InvalidInput


@click.command()
@click.argument("evaluation_id", metavar="[ID]", default="last")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["jsonl", "csv"], case_sensitive=False),
    help="The default is csv for a FILE that ends in .csv, and otherwise jsonl.",
)
@click.option("--out", "-o", "file", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
@click.option("--full", is_flag=True, help="Add each step's observation and evidence to JSONL.")
@reports
def command(out: Output, evaluation_id: str, file_format: str | None, file: Path | None, full: bool) -> None:
    """Write a row for each attempt. ID defaults to `last`."""
    file_format = file_format or ("csv" if file and file.suffix.lower() == ".csv" else "jsonl")
    if out.json and not file and file_format == "csv":
        raise InvalidInput("CSV and --json cannot share standard output; add --out FILE")
    with Client(create=False) as client:
        from jurat_common import jsondoc

        evaluation_id = client.evaluations.get(evaluation_id).id
        lines = client.evaluations.export(evaluation_id, format=file_format, full=full)
        if file:
            # Gathered first, so that a failure half way leaves no file that looks whole, and spoils no earlier one.
            with tempfile.TemporaryFile() as gathered:
                gathered.writelines(lines)
                gathered.seek(0)
                with file.open("wb") as target:
                    shutil.copyfileobj(gathered, target)
            out.line(f"Wrote {evaluation_id} to {file}.")
            out.value({"id": evaluation_id, "file": str(file), "format": file_format})
        elif out.json:
            out.value(map(jsondoc.load, lines))
        else:
            out.binary().writelines((safe(line.decode()).encode() for line in lines) if sys.stdout.isatty() else lines)
