"""The project's evaluations."""

from starlette.responses import Response

from jurat_gateway.studio.visit import Routes, Visit

routes = Routes()


@routes.get("/")
async def history(visit: Visit) -> Response:
    return await visit.page("base.html")
