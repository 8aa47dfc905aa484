from typing import Literal

from msgspec import Struct

# None is a process that was lost with its parent.
_SENT_SIGNALS = (None, "SIGKILL", "SIGTERM", "SIGHUP", "SIGINT")
_LONGEST = 240
# A first line this short ("Validation Error") or ending in a colon only announces the rest.
_HEADING = 24


class Failure(Struct, omit_defaults=True):
    """An exception in a worker, its death, or its silence past a deadline."""

    kind: Literal["error", "crash", "timeout"]
    # start, import, enumerate, open, prepare, build, upload, run, readback or teardown
    phase: str
    message: str
    exception: str | None = None
    signal: str | None = None
    exit_code: int | None = None
    stderr: str = ""

    @property
    def from_outside(self) -> bool:
        """A fault in a driver does not end this way; an operator or the OOM killer does."""
        killed = self.kind == "crash" and self.exit_code is None and self.signal in _SENT_SIGNALS
        return killed or self.signal == "SIGSTOP"

    def __str__(self) -> str:
        first_line = self.message.partition("\n")[0]
        if len(first_line) < _HEADING or first_line.endswith(":"):
            first_line = " ".join(self.message.split())
        text = first_line if len(first_line) <= _LONGEST else f"{first_line[:_LONGEST]}..."
        return f"{self.exception}: {text}" if self.exception else text
