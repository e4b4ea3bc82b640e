"""The repository that a session worked in, and its author, as the uploading machine knows them."""

import getpass
import os
import re
import subprocess
from pathlib import Path, PureWindowsPath

from jurat_common.transcripts.model import Header

_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:.*@)?(?P<host>\[[^\]]*\]|[^/:@]*)(?::\d*)?(?P<path>[^?#]*)", re.DOTALL)
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>[^/\\:@]{2,}):(?P<path>.*)", re.DOTALL)
_SSH_HOSTS = {
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
    "ssh.dev.azure.com": "dev.azure.com",
}


def normalise_remote(url: str) -> str:
    """`host/owner/name` in lower case, the same for a remote's SSH and HTTPS forms. A local remote keeps its path."""
    url = url.strip().lower()
    match = _URL.match(url) or _SCP.match(url)
    host, path = (_SSH_HOSTS.get(match["host"], match["host"]), match["path"]) if match else ("", url)
    path = path.strip("/").removesuffix(".git").strip("/")
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    return f"{host}/{path}".strip("/")


def repository_of(header: Header, *, fallback: Path) -> str:
    """The recorded remote, else the `origin` of the session's folder, else the name of that folder.

    `fallback` stands in for the folder when the transcript records none.
    """
    if header.remote:
        return header.remote
    folder = header.cwd or str(fallback.resolve())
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
