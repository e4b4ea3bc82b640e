"""Logs on standard error, with credentials redacted: JSON lines for servers, plain text for a command's engine."""

import json
import logging
import os
from datetime import UTC, datetime

from jurat_common.errors import JuratError
from jurat_common.redaction import redact_text

log = logging.getLogger("jurat")


def log_as_json(service: str, level: int = logging.INFO) -> None:
    # gRPC's core writes notices of its own straight to standard error, and not as JSON.
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    _install(_JsonLines(service), level)


def log_as_text(level: int) -> None:
    _install(_Text("jurat: %(message)s"), level)


def public_error(error: Exception, doing: str) -> JuratError:
    """The error that a caller is told. An unforeseen one may hold anything, so its text goes to the log alone."""
    if isinstance(error, JuratError):
        return error
    log.error("%s failed", doing, exc_info=error)
    return JuratError(f"{doing} failed on an internal error ({type(error).__name__}); the server's log has the cause")


def _install(formatter: logging.Formatter, level: int) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    # Libraries stay at warnings: below that, some of them log the content of requests.
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.captureWarnings(True)
    log.setLevel(level)


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact_text(super().format(record))


class _JsonLines(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "logger": record.name,
            "message": redact_text(record.getMessage()),
        }
        if record.exc_info:
            line["exception"] = redact_text(self.formatException(record.exc_info))
        return json.dumps(line)
