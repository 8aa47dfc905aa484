"""Checks into results, on one device's queue."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from devcheck.catalogue.check import Check
from devcheck.catalogue.prepare import Prepared
from devcheck.model.device import Device
from devcheck.model.failure import Failure
from devcheck.model.measurement import Measurement
from devcheck.model.result import Result
from devcheck.runner.device_queue import DeviceQueue, Task
from devcheck.scanner.references import References
from devcheck.scanner.results import measurements_of, result_of, unmade_result


class Checked(NamedTuple):
    result: Result
    # It was skipped because of what an earlier case did.
    passed_over: bool = False
    measurements: Sequence[Measurement] = ()


def run_checks(
    checks: Iterable[Check],
    device: Device,
    version: str,
    queue: DeviceQueue,
    references: References,
) -> Iterator[Checked]:
    """`version` is that of the device's stack. It ends early if the device is given up."""
    unmade: list[Checked] = []

    def tasks() -> Iterator[Task[Prepared]]:
        for check in checks:
            prepared = references.get(check)
            if isinstance(prepared, Failure):
                unmade.append(Checked(unmade_result(device, check, prepared)))
            else:
                yield Task(prepared.job, check.probe, prepared)

    for task, outcome in queue.run(tasks()):
        check, result = task.tag.check, result_of(device, task.tag, outcome, version)
        if check.measures and result.status == "pass" and outcome.reply is not None:
            yield Checked(result, False, measurements_of(device, check, outcome.reply))
        else:
            yield Checked(result, outcome.skipped is not None)
    yield from unmade
