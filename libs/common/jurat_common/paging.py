"""Page sizes and tokens of list calls."""

from typing import Protocol

from jurat_common import limits
from jurat_common.errors import InvalidInput


class PageRequest(Protocol):
    page_size: int
    page_token: str


def page_size(request: PageRequest) -> int:
    if not 0 <= request.page_size <= limits.PAGE_SIZE:
        raise InvalidInput(f"page_size must be between 1 and {limits.PAGE_SIZE:,}", field="page_size")
    return request.page_size or limits.DEFAULT_PAGE_SIZE


def page_cursor(request: PageRequest) -> int | None:
    """The number that an earlier page gave as its `next_page_token`; None on the first page."""
    token = request.page_token
    if not token:
        return None
    if not (token.isascii() and token.isdigit() and len(token) <= 18):
        raise InvalidInput("page_token is not one that an earlier page gave", field="page_token")
    return int(token)
