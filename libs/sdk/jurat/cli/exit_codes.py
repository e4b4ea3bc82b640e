"""What a command's exit code means."""

PASSED = 0
FAILED = 1
ERROR = 2
INTERRUPTED = 130
