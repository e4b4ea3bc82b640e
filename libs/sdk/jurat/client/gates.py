"""Decides whether a run is good enough. Where the run cannot say, the gate is undecided, and never passed."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from jurat.analysis_results import Comparison, GateResult
from jurat.client import analysis, baselines
from jurat.client.baselines import LEAST_PAIRED, Exported, Stored
from jurat.reports import wording
from jurat.results import Evaluation
from jurat_common import limits
from jurat_common.comparison import CHANGED, ERRED, ONLY_IN_BASE, WORSE
from jurat_common.errors import InvalidInput, JuratError
from jurat_common.ids import new_id
from jurat_common.phrasing import percent, plural
from jurat_common.v1.evaluations_pb2 import UploadVerdictsRequest

if TYPE_CHECKING:
    from jurat.client import Client
    from jurat.client.options import Options

PASSED, FAILED, UNDECIDED = "passed", "failed", "undecided"

_VERDICTS_PER_CALL = 2_000
_UNCOMPARED = (ERRED, CHANGED, ONLY_IN_BASE)

_Finding = tuple[str, str]
"""An outcome and its reason."""


@dataclass(frozen=True, kw_only=True)
class Rules:
    min_pass_rate: float | None = None
    max_regressions: int | None = None
    max_errors: int = 0


class Gate:
    """Making one checks its options, and a baseline that is a file, before anything is spent."""

    def __init__(self, client: Client, options: Options) -> None:
        self._client = client
        self._reference = options.get("baseline")
        self._reuses = not options.get("fresh")
        self._rules = Rules(
            min_pass_rate=_share(options.get("min_pass_rate")),
            max_regressions=_count(options.get("max_regressions"), "max_regressions"),
            max_errors=_count(options.get("max_errors"), "max_errors") or 0,
        )
        if self._rules.max_regressions is not None and self._reference is None:
            raise InvalidInput("max_regressions needs a baseline to count them against", field="max_regressions")
        self._baseline: Stored | Exported | None = None
        if self._reference is not None and baselines.names_file(self._reference):
            self.find_baseline()

    @property
    def reusable_evaluation(self) -> str:
        """The id of a stored baseline, whose verdicts the scheduler can reuse."""
        return self._baseline.id if self._reuses and isinstance(self._baseline, Stored) else ""

    def verdict_uploads(self) -> Iterator[UploadVerdictsRequest]:
        """The verdicts of a baseline file, as the pages of one new upload."""
        if not (self._reuses and isinstance(self._baseline, Exported)):
            return
        page, size = UploadVerdictsRequest(upload_id=new_id("up")), 0
        for verdict in self._baseline.verdicts():
            page.verdicts.append(verdict)
            size += verdict.ByteSize()
            if size >= limits.BATCH_BYTES // 4 or len(page.verdicts) == _VERDICTS_PER_CALL:
                yield page
                page, size = UploadVerdictsRequest(upload_id=page.upload_id), 0
        if page.verdicts:
            yield page

    def find_baseline(self, suite_ids: Sequence[str] = (), app: str = "") -> None:
        """Call it before the evaluation starts, which would itself be `last`."""
        if self._reference is None or self._baseline is not None:
            return
        try:
            self._baseline = baselines.find(self._client, self._reference, suite_ids=suite_ids, app=app)
            if isinstance(self._baseline, Exported):
                self._baseline.check()
        except JuratError as error:
            raise type(error)(f"baseline: {error.message}", field="baseline") from error

    def decide(self, evaluation: Evaluation) -> GateResult:
        if self._baseline is None:
            return decide(self._rules, evaluation, None)
        try:
            found = analysis.compare_found(self._client, self._baseline, Stored(self._client, evaluation.id))
        except JuratError as error:
            # The run has been paid for, so it is still reported.
            return GateResult(outcome=UNDECIDED, reasons=(f"the comparison failed: {error.message}",), comparison=None)
        return decide(self._rules, evaluation, found)


def decide(rules: Rules, evaluation: Evaluation, comparison: Comparison | None) -> GateResult:
    findings = [*_of_run(rules, evaluation, has_baseline=comparison is not None)]
    if comparison is not None:
        findings += _of_comparison(rules, evaluation, comparison)
    outcomes = {outcome for outcome, _ in findings}
    outcome = next(outcome for outcome in (UNDECIDED, FAILED, PASSED) if outcome in outcomes)
    order = (PASSED,) if outcome == PASSED else (UNDECIDED, FAILED)
    reasons = tuple(reason for wanted in order for found, reason in findings if found == wanted)
    return GateResult(outcome=outcome, reasons=reasons, comparison=comparison)


def _of_run(rules: Rules, evaluation: Evaluation, *, has_baseline: bool) -> Iterator[_Finding]:
    counts, rate = evaluation.counts, evaluation.pass_rate.value
    unfinished = evaluation.total - counts.passed - counts.failed - counts.error
    if unfinished or evaluation.failure or evaluation.status not in ("passed", "failed", "error"):
        status = evaluation.status.replace("_", " ")
        yield UNDECIDED, f"the evaluation did not run to its end ({status}, {plural(unfinished, 'attempt')} unfinished)"
    if counts.error:
        allowed = f"{plural(counts.error, 'attempt')} erred, with {rules.max_errors:,} allowed"
        yield UNDECIDED if counts.error > rules.max_errors else PASSED, allowed
    if rate is None:
        yield UNDECIDED, "no attempt passed or failed"
    elif (least := rules.min_pass_rate) is not None:
        judged = f"{counts.passed:,} of {counts.passed + counts.failed:,}"
        outcome, relation = (FAILED, "is under") if rate < least else (PASSED, "meets")
        yield outcome, f"the pass rate, {percent(rate)} ({judged}), {relation} the minimum of {least * 100:g}%"
    elif not has_baseline:
        yield FAILED if counts.failed else PASSED, f"{plural(counts.failed, 'attempt')} failed"


def _of_comparison(rules: Rules, evaluation: Evaluation, comparison: Comparison) -> Iterator[_Finding]:
    counts = comparison.counts
    if comparison.base.evaluation_id == evaluation.id:
        yield UNDECIDED, "the baseline is this very evaluation"
    for change in wording.judge_changes(comparison):
        yield UNDECIDED, change
    cases = comparison.cases + counts.erred + counts.changed
    # Removing the cases that fail must not get a run through; choosing some with a filter is no removal.
    cases += max(counts.only_in_new, 0 if evaluation.filtered else comparison.dropped)
    if not comparison.cases or comparison.cases / cases < LEAST_PAIRED:
        yield (
            UNDECIDED,
            f"only {comparison.cases:,} of {plural(cases, 'case')} could be paired with the baseline, "
            f"and a gate needs {LEAST_PAIRED:.0%} ({wording.left_out(comparison)})",
        )
    if comparison.verdict == WORSE:
        yield FAILED, f"it is worse than the baseline: {wording.difference(comparison)}"
    elif comparison.cases:
        yield PASSED, f"it is not clearly worse than the baseline: {wording.difference(comparison)}"
    if critical := comparison.critical_regressions:
        yield FAILED, f"{plural(critical, 'critical case')} regressed"
    if unseen := sum(change.critical for change in comparison.changes if change.kind in _UNCOMPARED):
        yield PASSED, f"{plural(unseen, 'critical case')} erred, changed or did not run, and went uncompared"
    if (most := rules.max_regressions) is not None:
        outcome = FAILED if counts.regressed > most else PASSED
        yield outcome, f"{plural(counts.regressed, 'case')} regressed, with {most:,} allowed"


def _share(value: Any) -> float | None:
    share = value
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            # Shifting the exponent keeps 82.1% the same float as 0.821, which dividing would not.
            share = float(value.strip()[:-1].strip() + "e-2" if value.strip().endswith("%") else value)
    if share is not None and (type(share) not in (int, float) or not 0 <= share <= 1):
        raise InvalidInput(f"min_pass_rate: {value!r} is not a rate, such as 0.9 or 90%", field="min_pass_rate")
    return None if share is None else float(share)


def _count(value: Any, name: str) -> int | None:
    if value is not None and (type(value) is not int or value < 0):
        raise InvalidInput(f"{name}: {value!r} is not a whole number from 0", field=name)
    return None if value is None else int(value)
