"""A stand-in for your app. Replace the body of `answer` with a call to the real one."""

from jurat import Observation, ToolCall

POLICIES = {
    "refund": "Refunds are possible for 30 days.",
    "shipping": "Shipping takes 3 working days.",
    "warranty": "The warranty lasts two years.",
}


def answer(input: str) -> Observation:
    """May also be async, take a second argument `ctx`, or return a plain string."""
    found = [policy for topic, policy in POLICIES.items() if topic in input.lower()]
    return Observation(
        answer=" ".join(found) or "I don't know.",
        events=[ToolCall(name="search_policies", input={"query": input}, output=found)],
    )
