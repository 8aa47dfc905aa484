"""When to stop sending work that only kills or hangs workers."""

from collections import Counter

from devcheck.model.failure import Failure

# A probe that has answered before may hang this often; one that never has, once.
_HANGS_PER_PROBE = 2
# Replacing a worker can take seconds, and a probe has dozens of cases.
_SECONDS_OF_CRASHES_PER_PROBE = 20.0
# A device is given up when this many probes in a row end that way, with no answer between.
_PROBES_IN_A_ROW = {"timeout": 3, "crash": 6}
# Once it has answered, more must: neighbours such as the convolutions may share one broken op.
_MARGIN_ONCE_ANSWERED = 3


class CircuitBreaker:
    def __init__(self, *, device_works: bool = False) -> None:
        """A device that is known to work is not given up, however many probes fail in a row."""
        self._device_works = device_works
        self.device_failure: Failure | None = None
        self._answered: set[str] = set()
        self._hangs: Counter[str] = Counter()
        self._seconds_lost: dict[str, float] = {}
        self._in_a_row: dict[str, set[str]] = {kind: set() for kind in _PROBES_IN_A_ROW}

    def note_answer(self, probe: str) -> None:
        self._answered.add(probe)
        for probes in self._in_a_row.values():
            probes.clear()

    def note_death(self, probe: str, failure: Failure, seconds: float) -> None:
        if failure.kind == "timeout":
            self._hangs[probe] += 1
        else:
            self._seconds_lost[probe] = self._seconds_lost.get(probe, 0.0) + seconds
        self._in_a_row[failure.kind].add(probe)
        limit = _PROBES_IN_A_ROW[failure.kind] * (_MARGIN_ONCE_ANSWERED if self._answered else 1)
        if len(self._in_a_row[failure.kind]) >= limit and not self._device_works:
            self.device_failure = failure

    def why_skip(self, probe: str) -> str | None:
        if self._hangs[probe] >= (_HANGS_PER_PROBE if probe in self._answered else 1):
            return "an earlier case of this probe hung"
        if self._seconds_lost.get(probe, 0.0) > _SECONDS_OF_CRASHES_PER_PROBE:
            return "earlier cases of this probe kept crashing"
        return None
