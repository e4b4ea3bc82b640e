"""What a command's exit code means."""

PASSED = 0
FAILED = 1
ERROR = 2
INTERRUPTED = 130


def of_evaluation(status: str) -> int:
    return {"passed": PASSED, "failed": FAILED, "cancelled": INTERRUPTED}.get(status, ERROR)
