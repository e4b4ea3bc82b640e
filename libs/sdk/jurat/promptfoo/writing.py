"""Writes the converted files."""

import os
import re
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from jurat_common.errors import InvalidInput


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # PyYAML writes YAML 1.1, in which 1e3 and 0o7 are text without quotes.
    style = "|" if "\n" in text else "'" if re.fullmatch(r"[-+.\d]\S*", text) else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", str(text), style)


_Dumper.add_representer(str, _represent_text)


def to_yaml(data: Any, comments: Iterable[str] = ()) -> str:
    printable = ("".join(each if each.isprintable() else " " for each in comment) for comment in comments)
    header = [textwrap.fill(text, 118, initial_indent="# ", subsequent_indent="#   ") + "\n" for text in printable]
    return "".join(header) + yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=116)


def write_files(files: Mapping[Path, str], *, force: bool) -> None:
    for path in files:
        if not force and os.path.lexists(path):
            raise InvalidInput(f"{path} already exists, so nothing was written; choose another folder, or use --force")
    for path, text in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        except OSError as error:
            raise InvalidInput(f"{error.filename or path}: cannot be written: {error.strerror}") from error
