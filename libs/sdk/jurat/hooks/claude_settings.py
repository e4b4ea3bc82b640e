"""Jurat's entries in one of Claude Code's settings files. All else in the file stays as it is, in its order."""

import copy
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jurat.rewriting import replace_content
from jurat_common.errors import InvalidInput

EVENTS = {"SessionStart": "start", "SessionEnd": "end"}
_OWN_COMMAND = re.compile(r" -m jurat hooks (?:start|end) --installation ")
_INDENT = re.compile(rb"(\r?\n)([ \t]+)\"")


def user_settings_path() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute() / "settings.json"


def local_settings_path(checkout: Path) -> Path:
    """The file that is not shared with the team, since the commands name paths of this machine."""
    return checkout / ".claude" / "settings.local.json"


class ClaudeSettings:
    """Raises InvalidInput for a file that could not be written back with its meaning intact."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._content = path.read_bytes() if path.exists() else b""
        try:
            self._settings = json.loads(self._content.strip() or b"{}")
        except ValueError as error:
            raise InvalidInput(f"{path} is not valid JSON, and was left as it is: {error}") from None
        hooks = self._settings.get("hooks", {}) if isinstance(self._settings, dict) else None
        if not (isinstance(hooks, dict) and all(isinstance(hooks.get(event, []), list) for event in EVENTS)):
            raise InvalidInput(f"{path} was left as it is: expected an object whose `hooks` has a list for each event")

    @property
    def has_jurat(self) -> bool:
        return bool(_without_jurat(self._settings) != self._settings)

    @property
    def disables_hooks(self) -> bool:
        return self._settings.get("disableAllHooks") is True

    def add(self, commands: Mapping[str, str], timeout_seconds: int) -> bool:
        """Give each event its command, in the place of an earlier one of Jurat's. Says whether the file changed."""
        settings = copy.deepcopy(self._settings)
        for event, command in commands.items():
            groups = settings.setdefault("hooks", {}).setdefault(event, [])
            hook = {"type": "command", "command": command, "timeout": timeout_seconds}
            if earlier := next((own for group in groups for own in _own_hooks(group)), None):
                earlier.update(hook)
            else:
                # Without a matcher it also runs after /clear and compaction, which drop the guidelines.
                groups.append({"hooks": [hook]})
        return self._save(settings)

    def remove(self) -> bool:
        return self._save(_without_jurat(self._settings))

    def _save(self, settings: dict[str, Any]) -> bool:
        if settings == self._settings:
            return False
        if settings or self.path.is_symlink():
            newline, indent = found.groups() if (found := _INDENT.search(self._content)) else (b"\n", b"  ")
            text = json.dumps(settings, indent=indent.decode(), ensure_ascii=False) + "\n"
            self.path.parent.mkdir(parents=True, exist_ok=True)
            replace_content(self.path, text.encode(errors="backslashreplace").replace(b"\n", newline))
        else:
            self.path.unlink()
        self._settings = settings
        return True


def _own_hooks(group: Any) -> list[dict[str, Any]]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    if not isinstance(hooks, list):
        return []
    return [hook for hook in hooks if isinstance(hook, dict) and _OWN_COMMAND.search(str(hook.get("command")))]


def _without_jurat(settings: dict[str, Any]) -> dict[str, Any]:
    """A group, event or `hooks` goes only when it held nothing but Jurat's."""
    settings = copy.deepcopy(settings)
    hooks = settings.get("hooks", {})
    for event in EVENTS:
        for group in list(hooks.get(event, [])):
            for hook in _own_hooks(group):
                group["hooks"].remove(hook)
                if not group["hooks"]:
                    hooks[event].remove(group)
                if not hooks[event]:
                    del hooks[event]
                if not hooks:
                    del settings["hooks"]
    return settings
