"""What a command's exit code means."""

PASSED = 0
FAILED = 1
ERROR = 2
INTERRUPTED = 130


def of_evaluation(status: str, gate_outcome: str | None = None) -> int:
    """A gate decides in place of the status, unless the evaluation was cancelled."""
    status = status if gate_outcome is None or status == "cancelled" else gate_outcome
    return {"passed": PASSED, "failed": FAILED, "cancelled": INTERRUPTED}.get(status, ERROR)
