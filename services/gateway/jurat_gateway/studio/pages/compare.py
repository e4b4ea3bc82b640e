"""Two evaluations, case by case."""

from starlette.responses import Response

from jurat_common.errors import Refused
from jurat_common.v1.analysis_pb2 import CompareEvaluationsRequest
from jurat_common.v1.evaluations_pb2 import Evaluation, GetAttemptRequest, GetEvaluationRequest, ListEvaluationsRequest
from jurat_gateway.studio.choosing import ENDED, Offer, choose_evaluation, offer_evaluations
from jurat_gateway.studio.visit import Routes, Visit

routes = Routes()


@routes.get("/compare")
async def compare(visit: Visit) -> Response:
    offer = await offer_evaluations(visit)
    new = await choose_evaluation(visit, "new", offer) or next(iter(offer.evaluations), None)
    base = await choose_evaluation(visit, "base", offer) or (await _run_before(visit, new, offer) if new else None)
    result, problem = None, ""
    if base and new:
        request = CompareEvaluationsRequest(
            base_id=base.id, new_id=new.id, kind=visit.query("kind"), page_size=50, page_token=visit.query("page")
        )
        try:
            result = await visit.call(request)
        except Refused as error:
            problem = error.message
    return await visit.page("analysis/compare.html", offer=offer, base=base, new=new, result=result, problem=problem)


@routes.get("/compare/case")
async def side_by_side(visit: Visit) -> Response:
    sides = {}
    for side in ("base", "new"):
        evaluation = (await visit.call(GetEvaluationRequest(id=visit.query(side)))).evaluation
        attempt = None
        if visit.query(f"{side}_at"):
            asked = GetAttemptRequest(evaluation_id=evaluation.id, position=visit.number(f"{side}_at"))
            attempt = (await visit.call(asked)).attempt
        sides[side] = (evaluation, attempt)
    return await visit.page("analysis/side_by_side.html", sides=sides)


async def _run_before(visit: Visit, new: Evaluation, offer: Offer) -> Evaluation | None:
    """The app's latest earlier evaluation: of the same suites and environment and run to its end, if any is."""

    def likeness(other: Evaluation) -> tuple[bool, ...]:
        whole = other.status in ("passed", "failed")
        return other.title == new.title, other.environment == new.environment, whole, other.filtered == new.filtered

    request = ListEvaluationsRequest(app=new.app, statuses=ENDED, before_ms=new.created_at_ms)
    found = max((await visit.call(request)).evaluations, key=likeness, default=None)
    return offer.include(found) if found else None
