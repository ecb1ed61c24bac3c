"""Logs, as plain lines for people or as one JSON object a line for collectors."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Iterator
from datetime import UTC, datetime

from gated.config.settings import Deployment
from gated.errors import GatedError
from gated.files.writing import to_json

log = logging.getLogger(__name__)
_outages: dict[str, str] = {}


class JsonLines(logging.Formatter):
    """Writes the time, level, logger, process and message, and whatever was logged as `extra={"fields": ...}`."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage().encode(errors="backslashreplace").decode(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info).encode(errors="backslashreplace").decode()
        return to_json(line)


def configure(deployment: Deployment) -> None:
    """Send our news and anyone's warnings to standard error. JSON logs have a line for each request too."""
    structured = deployment.log_format == "json"
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines() if structured else logging.Formatter("%(levelname)s: %(message)s"))
    logging.basicConfig(handlers=[handler], force=True)
    logging.raiseExceptions = False  # the log may be on the disk that is full
    logging.getLogger("gated").setLevel(logging.INFO)
    logging.getLogger("gated.requests").setLevel(logging.INFO if structured else logging.WARNING)


@contextlib.contextmanager
def outlasting(what: str) -> Iterator[None]:
    """Let a loop go on when the store, Redis, the disk or a plugin fails, and say so once and not every time."""
    try:
        yield
        _outages.pop(what, None)
    except (GatedError, OSError) as error:
        if _outages.get(what) != str(error):
            log.warning("%s is waiting. %s", what, error)
        _outages[what] = str(error)
