"""The evaluations that a page offers to analyse."""

from jurat_common.v1.evaluations_pb2 import Evaluation, GetEvaluationRequest, ListEvaluationsRequest
from jurat_gateway.studio.visit import Visit

ENDED = ("passed", "failed", "error", "timed_out", "cancelled", "over_budget")


async def ended_evaluations(visit: Visit) -> list[Evaluation]:
    return list((await visit.call(ListEvaluationsRequest(statuses=ENDED))).evaluations)


async def choose_evaluation(visit: Visit, parameter: str, offered: list[Evaluation]) -> Evaluation | None:
    """The one that the address names, which joins `offered` if it is not among them."""
    if not visit.query(parameter):
        return None
    chosen = (await visit.call(GetEvaluationRequest(id=visit.query(parameter)))).evaluation
    if all(each.id != chosen.id for each in offered):
        offered.append(chosen)
    return chosen
