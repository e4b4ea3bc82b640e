"""Which names of fields, headers and environment variables stand for a credential."""

import re
from enum import Enum
from functools import lru_cache


class Kind(Enum):
    SECRET = "whatever it holds is a credential"
    HEADER = "a credential, unless it holds plain words, as a cookie in a recipe does"
    TOKEN = "a credential only if the value looks like one"


_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_SECRET = re.compile(
    r"(?:password|passwd|passphrase|(?:^|_)(?:db|smtp)_pass|(?:^|_|client)secret"
    r"|(?:^|_)(?:api|secret|private|access|admin|master|auth|signing|encryption|subscription|account)_?key"
    r"|(?:^|_)(?:access|refresh|id|auth|oauth|api|bearer|session|security|private|secret|bot|github|gh|gitlab|hf)"
    r"_?token)$"
)
_HEADER = re.compile(r"(?:^|_)(?:authorization|cookie)$")
_NOT_CREDENTIAL = re.compile(
    r"(?:^|_)(?:page|next|prev|previous|continuation|pagination|cursor|sync|resume|idempotency|public|publishable)_"
)
_VARIABLE = re.compile(r"(?:key|token|secret|password|passwd|passphrase|credential|_pass|_pwd|_pat|_auth)s?(?:_|$)")
_VARIABLE_ABOUT_A_CREDENTIAL = re.compile(r"_(?:file|path|dir|url|uri|endpoint|sock|name|header|type|method|field)$")


def _snake(name: str) -> str:
    return "_".join(_WORDS.findall(name)).lower()


@lru_cache(maxsize=4096)
def kind_of_field(name: str) -> Kind | None:
    words = _snake(name)
    if _SECRET.search(words):
        return Kind.SECRET
    if _HEADER.search(words):
        return Kind.HEADER
    if (words == "token" or words.endswith("_token")) and not _NOT_CREDENTIAL.search(words):
        return Kind.TOKEN
    return None


def names_credential_variable(name: str) -> bool:
    words = _snake(name)
    return bool(_VARIABLE.search(words)) and not (
        _NOT_CREDENTIAL.search(words) or _VARIABLE_ABOUT_A_CREDENTIAL.search(words)
    )
