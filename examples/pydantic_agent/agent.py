"""A pydantic-ai agent with no glue: Jurat takes its tool calls and token usage from its OpenTelemetry spans.

pip install "pydantic-ai-slim[openai]"
jurat run agent.py                               # a scripted model, which needs no key
AGENT_MODEL=openai:gpt-6.1-terra jurat run agent.py
"""

import os

from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel

from jurat import App, Case, Suite

STOCK = {"tent": 4, "stove": 0}


def scripted_model(messages, info):
    """Looks up the product that the question names, then says what it found."""
    last = messages[-1].parts[-1]
    if isinstance(last, ToolReturnPart):
        count = last.content["in_stock"]
        return ModelResponse(parts=[TextPart(f"We have {count} in stock." if count else "That is sold out.")])
    if product := next((name for name in STOCK if name in last.content.lower()), None):
        return ModelResponse(parts=[ToolCallPart("check_stock", {"product": product})])
    return ModelResponse(parts=[TextPart("Hello! Ask me what is in stock.")])


agent = Agent(
    os.environ.get("AGENT_MODEL") or FunctionModel(scripted_model),
    instructions="You tell customers what is in stock. Write numbers as digits, and say 'sold out' for none.",
)
Agent.instrument_all()


@agent.tool_plain
def check_stock(product: str) -> dict[str, int]:
    """How many of a product, named in the singular and in lower case, are in the warehouse."""
    return {"in_stock": STOCK.get(product, 0)}


async def answer(input):
    return (await agent.run(input)).output


def looks_up(product):
    return {"tool_input": {"name": "check_stock", "input": {"product": product}}}


CASES = [
    Case(id="in-stock", input="Do you have tents?", expect={"checks": [looks_up("tent"), {"contains": "4"}]}),
    Case(id="sold-out", input="Any stoves left?", expect={"checks": [looks_up("stove"), {"contains": "sold out"}]}),
    Case(id="greeting", input="Good morning!", expect={"checks": [{"not": {"tool_called": "check_stock"}}]}),
]

app = App("stock-agent", run=answer, suites=[Suite(id="stock", cases=CASES)])
