"""The judge with the real scheduler and settings, on both stores."""

import asyncio

import pytest

from jurat_judge import service
from tests.support.scheduling import Scheduling, suite
from tests.support.services import eventually
from tests.support.standin import HttpError, verdict


@pytest.fixture
async def system(db, clock, vendor):
    scheduling = await Scheduling.start(db, clock, env=vendor.env())
    judges = []

    def start_judge():
        judges.append(asyncio.create_task(service.create(scheduling.services.runtime).tasks[0]()))
        return judges[-1]

    async def execute(cases, **options):
        worker = await scheduling.worker(suite(cases=cases, criteria=3))
        evaluation_id = await scheduling.start_evaluation(options=options)
        await scheduling.finish(worker)
        return evaluation_id

    async def ended(evaluation_id):
        while (evaluation := await scheduling.get(evaluation_id))["status"] in ("queued", "running"):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        return evaluation

    scheduling.start_judge, scheduling.execute, scheduling.ended = start_judge, execute, ended
    yield scheduling
    for judge in judges:
        judge.cancel()
    await asyncio.gather(*judges, return_exceptions=True)


async def test_two_judges_together_keep_to_the_concurrency_and_ask_each_criterion_once(system, vendor):
    vendor.delay = 0.005
    vendor.rule = lambda call: verdict("fail") if "question 7\n" in call.prompt else None
    system.start_judge()
    system.start_judge()

    evaluation = await system.ended(await system.execute(40, judge_concurrency=6))

    assert (evaluation["counts"]["passed"], evaluation["counts"]["failed"]) == (39, 1)
    assert len({call.prompt for call in vendor.calls}) == len(vendor.calls) == 120
    assert vendor.peak <= 6
    assert evaluation["cost"]["judge"] > 0


async def test_what_a_stopped_judge_held_goes_to_the_next_without_waiting_for_its_lease(system, vendor):
    vendor.hold()
    first = system.start_judge()
    evaluation_id = await system.execute(4, judge_concurrency=2)
    await eventually(lambda: vendor.in_flight == 2)

    first.cancel()
    await asyncio.wait([first])
    vendor.release()
    system.start_judge()

    assert (await system.ended(evaluation_id))["counts"]["passed"] == 4
    assert len(vendor.calls) == 12 + 2


async def test_cancelling_an_evaluation_stops_its_calls(system, vendor):
    vendor.hold()
    system.start_judge()
    evaluation_id = await system.execute(4, judge_concurrency=2)
    await eventually(lambda: vendor.in_flight == 2)

    await system.cancel(evaluation_id)

    await eventually(lambda: vendor.in_flight == 0)
    assert len(vendor.calls) == 2


async def test_a_bad_key_ends_the_evaluation_with_one_error_and_few_calls(system, vendor):
    vendor.rule = lambda call: HttpError(401)
    evaluation_id = await system.execute(50, judge_concurrency=4)
    system.start_judge()

    evaluation = await system.ended(evaluation_id)

    (error,) = await system.errors()
    assert (evaluation["status"], evaluation["counts"]["failed"]) == ("error", 0)
    assert "OPENAI_API_KEY" in error.failure.message
    assert len(vendor.calls) <= 8
