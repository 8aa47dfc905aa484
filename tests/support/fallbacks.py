"""Try the fallbacks that belong to an op or a probe on a healthy CPU, where none is needed."""

import sys
from typing import NamedTuple

from devcheck.catalogue.fallbacks import fallback_trials
from devcheck.catalogue.judge import judge
from devcheck.catalogue.prepare import prepare
from devcheck.model.device import Device
from devcheck.model.runtimes import RUNTIMES
from devcheck.runner.device_queue import DeviceQueue, Task
from devcheck.runner.launcher import Launcher
from devcheck.scanner.discovery import StackSession, Target
from devcheck.scanner.options import ScanOptions


class Tried(NamedTuple):
    case: str
    name: str
    # Empty if it gave the right answer.
    fault: str


def try_own_fallbacks(checks):
    with Launcher() as launcher:
        session = StackSession(launcher, RUNTIMES["torch"], ScanOptions(), sys.executable)
        session.host.start()
        cpu = Target(Device("cpu", "torch", "CPU", True, "cpu"), session, {}, 0)
        for task, outcome in DeviceQueue(cpu.open, 60).run(_tasks(checks)):
            case, name, expected = task.tag
            fault = outcome.failure or (expected and judge(task.job, outcome.reply, expected))
            yield Tried(case, name, str(getattr(fault, "detail", fault or "")))


def _tasks(checks):
    for check in checks:
        own = [*check.workarounds, *(check.call.op.fallbacks if check.call else ())]
        if not own or check.reference is None:
            continue
        prepared = prepare(check)
        for each in fallback_trials(prepared, "cpu", uploaded=True) if prepared.expected else ():
            if each.name in {fallback.name for fallback in own}:
                yield Task(each.job, check.id, (check.id, each.name, each.expected))
                if each.backward:
                    tag = check.id, f"{each.name}, backward", each.backward.expected
                    yield Task(each.backward.job, check.id, tag)
