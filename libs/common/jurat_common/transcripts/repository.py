"""The repository that a session worked in, and its author, as the uploading machine knows them."""

import getpass
import os
import subprocess
from pathlib import Path, PureWindowsPath

from jurat_common.remotes import normalise_remote
from jurat_common.transcripts.model import Header


def repository_of(header: Header, *, fallback: Path) -> str:
    """The recorded remote, else the `origin` of the session's folder, else the name of that folder.

    `fallback` stands in for the folder when the transcript records none.
    """
    return header.remote or repository_in(header.cwd or str(fallback.resolve()))


def repository_in(folder: str) -> str:
    """The normalised `origin` of the folder at this absolute path, else the name of its checkout or its own."""
    if remote := normalise_remote(_git(folder, "remote", "get-url", "origin")):
        return remote
    # The Windows flavour splits at both kinds of slash, and the session may come from either system.
    return PureWindowsPath(_git(folder, "rev-parse", "--show-toplevel") or folder).name or folder


def author_of(header: Header) -> str:
    """The git identity in force in the session's folder, or else the user's name on this machine."""
    folder = header.cwd if os.path.isdir(header.cwd) else str(Path.cwd())
    if identity := _git(folder, "config", "user.email") or _git(folder, "config", "user.name"):
        return identity
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return ""


def _git(folder: str, *arguments: str) -> str:
    if not (os.path.isabs(folder) and os.path.isdir(folder)):
        return ""
    # Inside a git hook these would point every command at the hook's own repository.
    env = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=10
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else ""
