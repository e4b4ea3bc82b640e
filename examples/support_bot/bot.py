"""A support bot for an outdoor shop. It answers from its help articles, and cancels orders. It needs no model."""

import math
import re
from collections import Counter
from pathlib import Path

from jurat import Interrupt, Observation, Output, ToolCall, Verification

FILLER = {"a", "an", "and", "are", "can", "do", "doe", "for", "how", "i", "in", "is", "it", "my", "of", "on", "the"}
FILLER |= {"to", "we", "what", "which", "you", "your"}


def words(text):
    return {word.removesuffix("s") if len(word) > 3 else word for word in re.findall(r"\w+", text.lower())} - FILLER


PASSAGES = [
    {"article": path.stem, "text": line}
    for path in sorted(Path(__file__).with_name("articles").glob("*.md"))
    for line in path.read_text(encoding="utf-8").splitlines()
    if line and not line.startswith("#")
]
FREQUENCY = Counter(word for passage in PASSAGES for word in words(passage["text"]))


def search_articles(query):
    """The two passages that share the most, and the rarest, words with the query."""

    def score(passage):
        return sum(math.log(1 + len(PASSAGES) / FREQUENCY[word]) for word in words(query) & words(passage["text"]))

    return [passage for passage in sorted(PASSAGES, key=score, reverse=True)[:2] if score(passage) > 0]


def answer(input, ctx):
    """Yield each tool call as it happens, then the reply."""
    if ctx.resume is not None:
        yield from finish_cancelling(
            ctx.state, ctx.history[-1].observation.interrupt.data["order"], approved=ctx.resume
        )
    elif "cancel" in words(input) and (number := re.search(r"\d{4}", input)):
        yield from start_cancelling(ctx.state, number[0])
    else:
        found = search_articles(input)
        yield ToolCall(name="search_articles", input={"query": input}, output=found)
        reply = found[0]["text"] if found else "I could not find that in our help articles. Please write to us."
        yield Observation(answer=reply, context=[passage["text"] for passage in found])


def start_cancelling(orders, number):
    order = orders.get(number)
    yield ToolCall(name="get_order", input={"order": number}, output=order)
    if order is None:
        yield f"I cannot find order {number}."
    elif order["status"] != "paid":
        yield f"Order {number} has been {order['status']}, so it cannot be cancelled."
    else:
        yield Interrupt(name="approval", message=f"Cancel order {number} ({order['item']})?", data={"order": number})


def finish_cancelling(orders, number, approved):
    if approved is not True:
        yield f"Order {number} stays as it is."
        return
    order = orders[number]
    order["status"] = "cancelled"
    yield ToolCall(name="cancel_order", input={"order": number}, output=order)
    yield Output(id="refund_receipt", version="1", data={"order": number, "amount": order["total"]})
    yield f"Order {number} is cancelled, and ${order['total']} is on its way back to you."


def open_shop(ctx):
    """Setup: every attempt gets orders of its own, as `ctx.state`."""
    return {
        "1042": {"item": "two-person tent", "total": 240, "status": "paid"},
        "1043": {"item": "head torch", "total": 35, "status": "shipped"},
    }


def only_expected_orders_are_cancelled(ctx):
    """Verify: look at the shop itself, whatever the bot said."""
    cancelled = [number for number, order in ctx.state.items() if order["status"] == "cancelled"]
    expected = ctx.case.vars["cancelled"]
    return Verification(cancelled == expected, f"Cancelled: {cancelled}; expected: {expected}.", ctx.state)
