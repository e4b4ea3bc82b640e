import asyncio

import pytest

from jurat_common.calls import Caller
from jurat_common.errors import NotFound
from tests.support.scheduling import TERM_MS, suite


async def test_workers_share_an_evaluation_and_together_keep_to_its_concurrency(scheduling):
    workers = [await scheduling.worker(suite(cases=40, criteria=0)) for _ in range(3)]
    evaluation = await scheduling.start_evaluation(options={"concurrency": 5})
    claims = await asyncio.gather(*(worker.exchange() for worker in workers))
    assert sorted(map(len, claims)) == [1, 2, 2]

    await asyncio.gather(*(scheduling.finish(worker) for worker in workers))
    assert sorted(position for worker in workers for _, position in worker.started) == list(range(40))
    assert await scheduling.counts(evaluation) == {"passed": 40}


async def test_a_run_of_a_file_is_executed_by_its_own_process_alone(scheduling):
    own, other_run = [await scheduling.worker(exclusive=True) for _ in range(2)]
    shared = await scheduling.worker()
    await scheduling.start_evaluation(worker_id=own.id)
    await scheduling.start_evaluation()
    assert await other_run.exchange() == []
    assert {key[0] for key in await shared.exchange()}.isdisjoint(key[0] for key in await own.exchange())
    assert len(own.held) == len(shared.held) == 3


async def test_a_large_evaluation_does_not_starve_a_small_one(scheduling):
    worker = await scheduling.worker(suite("large", cases=50), suite("small", cases=2))
    await scheduling.start_evaluation(suites=["large"])
    await worker.exchange(take=2)
    small = await scheduling.start_evaluation(suites=["small"])
    assert [key[0] for key in await worker.exchange(take=1)] == [small]


async def test_a_judge_is_shared_by_project_before_evaluation(scheduling):
    other = Caller(project="other")
    workers = [await scheduling.worker(suite(cases=20)), await scheduling.worker(suite(cases=20), caller=other)]
    busy = [await scheduling.start_evaluation() for _ in range(3)]
    quiet = await scheduling.start_evaluation(other)
    await scheduling.finish(*workers)
    judge = scheduling.judge(capacity=12)
    await judge.exchange()
    assert judge.slots == {quiet: 6} | dict.fromkeys(busy, 2)


async def test_judge_concurrency_holds_across_judges(scheduling):
    worker = await scheduling.worker(suite(cases=60))
    evaluation = await scheduling.start_evaluation(options={"judge_concurrency": 10})
    await scheduling.finish(worker)
    judges = [scheduling.judge(capacity=4) for _ in range(4)]
    await asyncio.gather(*(judge.exchange() for judge in judges))
    assert sorted(judge.slots.get(evaluation, 0) for judge in judges) == [0, 2, 4, 4]
    assert sum(len(judge.held) for judge in judges) == 20

    await asyncio.gather(*(scheduling.finish(judge) for judge in judges))
    assert (sum(judge.answered for judge in judges), await scheduling.counts(evaluation)) == (60, {"passed": 60})


async def test_execution_pauses_when_it_is_far_ahead_of_grading(scheduling):
    worker = await scheduling.worker(suite(cases=400, criteria=10, recorded=True))
    evaluation = await scheduling.start_evaluation()
    await scheduling.finish(worker)
    assert await scheduling.counts(evaluation) == {"grading": 100, "not_started": 300}


async def test_work_whose_answer_was_lost_is_handed_out_again(scheduling):
    worker, judge = await scheduling.worker(), scheduling.judge()
    evaluation = await scheduling.start_evaluation()
    await scheduling.call(worker.request())
    await scheduling.finish(worker)
    await scheduling.call(judge.request())
    await scheduling.finish(judge)
    assert await scheduling.counts(evaluation) == {"passed": 3}


async def test_a_call_delivered_twice_or_late_changes_nothing(scheduling):
    worker, judge = await scheduling.worker(), scheduling.judge()
    evaluation = await scheduling.start_evaluation()
    late = worker.request()
    keys = await worker.exchange()
    assert not (await scheduling.call(late)).batches
    report = worker.report(keys[0])
    await worker.exchange(report)
    await worker.exchange(report)
    (grading,) = await judge.exchange()
    await judge.exchange(judge.result(grading))
    await judge.exchange(judge.result(grading, "fail"))
    assert await scheduling.counts(evaluation) == {"passed": 1, "running": 2}
    assert (await scheduling.get(evaluation))["verdicts"] == 1


@pytest.mark.parametrize(
    ("kind", "counts"),
    [({}, {"error": 3}), ({"replayable": True}, {"not_started": 3}), ({"recorded": True}, {"not_started": 3})],
)
async def test_a_lost_workers_attempts_run_again_only_where_that_is_safe(scheduling, kind, counts):
    worker = await scheduling.worker(suite(**kind))
    evaluation = await scheduling.start_evaluation()
    keys = await worker.exchange()
    await scheduling.pass_time(TERM_MS)
    with pytest.raises(NotFound):
        await worker.exchange(worker.report(keys[0]))
    assert await scheduling.counts(evaluation) == counts
    assert [error.failure.code for error in await scheduling.errors()] == ["worker_lost"] * ("error" in counts)


async def test_a_lease_that_is_renewed_or_could_not_be_does_not_lapse(scheduling):
    worker = await scheduling.worker()
    evaluation = await scheduling.start_evaluation()
    await worker.exchange()
    await scheduling.pass_time(3 * TERM_MS, worker)
    scheduling.clock.advance(3 * TERM_MS)
    await scheduling.sweeper.sweep()
    assert await scheduling.counts(evaluation) == {"running": 3}


async def test_a_stalled_judge_is_replaced_and_its_late_verdict_ignored(scheduling):
    worker, stalled, other = await scheduling.worker(suite(cases=1)), scheduling.judge(), scheduling.judge()
    evaluation = await scheduling.start_evaluation()
    await scheduling.finish(worker)
    (grading,) = await stalled.exchange()
    await scheduling.pass_time(TERM_MS)
    assert await other.exchange() == [grading]
    await stalled.exchange(stalled.result(grading, "fail"))
    await other.work()
    assert await scheduling.counts(evaluation) == {"passed": 1}


async def test_a_grading_is_handed_out_again_at_most_three_times(scheduling):
    worker = await scheduling.worker(suite(cases=1))
    evaluation = await scheduling.start_evaluation()
    await scheduling.finish(worker)
    claims = 0
    while await scheduling.judge().exchange():
        claims += 1
        await scheduling.pass_time(TERM_MS)
    assert (claims, await scheduling.counts(evaluation)) == (4, {"error": 1})


async def test_a_long_poll_answers_when_work_arrives(scheduling):
    worker = await scheduling.worker()
    polling = asyncio.create_task(worker.exchange(wait_ms=2_000))
    await asyncio.sleep(0)
    await scheduling.start_evaluation()
    assert len(await polling) == 3
