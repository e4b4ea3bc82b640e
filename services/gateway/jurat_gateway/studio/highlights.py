"""Marks the words that a judge quoted."""

from collections.abc import Iterable

from markupsafe import Markup

from jurat_common.judging.quotes import places_of
from jurat_common.v1.results_pb2 import Verdict


def highlighted(text: str, verdicts: Iterable[Verdict]) -> Markup:
    quotes = {quote.text for verdict in verdicts for quote in verdict.quotes if quote.found}
    pieces, done = [], 0
    for start, end in sorted(place for quote in quotes for place in places_of(quote, text)):
        if end > done:
            start = max(start, done)
            pieces += [text[done:start], Markup("<mark>{}</mark>").format(text[start:end])]
            done = end
    return Markup().join([*pieces, text[done:]])
