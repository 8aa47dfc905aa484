"""One look at a machine, from choosing the interpreter to the findings."""

import datetime
import functools
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Any

from devcheck.facts.counters import CounterReader
from devcheck.facts.interpreter import choose_interpreter
from devcheck.model.device import Device, Stack
from devcheck.model.facts import Facts, Interpreter
from devcheck.model.inventory import take_inventory
from devcheck.model.native import NativeFacts
from devcheck.model.report import Report, Scope
from devcheck.model.result import Result
from devcheck.model.runtimes import FRAMEWORKS, RUNTIMES, WITH_WORKERS, Runtime
from devcheck.runner.launcher import Launcher
from devcheck.runner.worker import Variables
from devcheck.scanner.discovery import StackSession, Target, try_opening
from devcheck.scanner.feeders import Feeders
from devcheck.scanner.frameworks import GpuTurns, examined_runtimes
from devcheck.scanner.options import ScanOptions
from devcheck.version import __version__

if TYPE_CHECKING:
    from devcheck.scanner.libraries import Libraries
    from devcheck.scanner.loads.meeting import Meeting
    from devcheck.scanner.probing import Probing

# --full may take a quarter of this, for more workers on each card.
_ROOM_BYTES = 36 << 30


def examine(options: ScanOptions, *, run_probes: bool = True) -> Report:
    """A report that is not yet redacted or judged. Ctrl-C gives a partial one."""
    with Launcher() as launcher:
        return _Examination(launcher, options, run_probes).run()


class _Examination:
    """torch's import is the longest step, so it starts first and all else happens meanwhile.

    That is also why the heavier modules are imported only where they are used.
    """

    def __init__(self, launcher: Launcher, options: ScanOptions, run_probes: bool) -> None:
        self._launcher, self._options, self._run_probes = launcher, options, run_probes
        self._threads = ThreadPoolExecutor(len(WITH_WORKERS) + 6, thread_name_prefix="devcheck")
        self._started = time.monotonic()
        self._interpreter: Interpreter | None = None
        self._sessions: dict[Runtime, StackSession] = {}
        self._probing: Probing | None = None
        self._libraries: Libraries | None = None
        self._facts = Facts()
        self._counters = CounterReader(launcher, options.timeout)
        self._turns = GpuTurns(self._counters.started, self._has_room)
        self._meeting: Meeting | None = None
        # As it stood before the loads, whose records it holds.
        self._loaded = Report()
        self._libtorch: tuple[list[Stack], list[Device], list[Result]] = ([], [], [])
        # What to do with a device. It is known once all input has been checked.
        self._use: Future[Callable[[Target], None]] = Future()

    def run(self) -> Report:
        report = None
        try:
            self._gather()
            report = self._diagnosed(partial=False)
            self._verify_remedies(report)
        except KeyboardInterrupt:
            self._stop()
            report = self._diagnosed(partial=True)
        finally:
            self._stop()
        report.seconds = round(time.monotonic() - self._started, 2)
        return report

    def _stop(self) -> None:
        self._launcher.stop()
        self._use.cancel()
        self._counters.started.set()
        if self._meeting:
            self._meeting.leave()
        self._threads.shutdown(cancel_futures=True)
        if self._libraries is not None:
            self._libraries.close()

    def _gather(self) -> None:
        chosen = self._threads.submit(choose_interpreter, self._launcher, self._options.python)
        self._wait_for(chosen)
        self._interpreter = chosen.result()
        runtimes = examined_runtimes(self._options, self._interpreter)
        self._sessions = {runtime: self._session(runtime) for runtime in runtimes}
        work: list[Future[Any]] = [
            self._threads.submit(session.visit, self._visit) for session in self._sessions.values()
        ]
        feeders = Feeders(self._launcher, self._options) if self._run_probes else None
        if self._options.cluster:
            from devcheck.scanner.loads.meeting import Meeting

            self._meeting = Meeting(self._options.cluster, self._sessions["torch"])
            self._threads.submit(self._meeting.attend)
        from devcheck.facts.native.collect import read_native

        options = self._options
        native = read_native(options.libtorch, options.binary, options.project)
        work.append(self._threads.submit(self._read_machine, native))
        torch = self._sessions.get("torch")
        if feeders is not None:
            from devcheck.scanner.probing import Probing

            self._probing = Probing(options, torch, runtimes, feeders, self._turns)
        self._use.set_result(self._probing.run if self._probing else try_opening)
        if self._run_probes:
            from devcheck.scanner.libraries import Libraries

            python = self._interpreter
            libraries = self._libraries = Libraries(self._launcher, options, python, torch)
            work.append(self._threads.submit(libraries.examine, self._turns))
        self._work_ahead(references=not (feeders and feeders.count))
        self._wait_for(*work)
        if self._probing is not None:
            self._wait_for(self._threads.submit(self._probing.retry_alone))
            self._wait_for(self._threads.submit(libraries.retry_alone))
            if options.loads:
                self._wait_for(self._threads.submit(self._run_loads, self._probing))

    def _has_room(self) -> bool:
        return self._options.level == "full" and self._counters.free_bytes > _ROOM_BYTES

    def _visit(self, target: Target) -> None:
        use = self._use.result()
        # Or our own workers would be taken for the card's neighbours.
        if not target.device.software:
            self._counters.started.wait()
        use(target)

    def _run_loads(self, probing: "Probing") -> None:
        from devcheck.scanner.loads.bench import Bench
        from devcheck.scanner.loads.phase import run_loads
        from devcheck.scanner.loads.watch import Watch

        self._loaded = self._machine()
        bench = Bench(self._loaded, self._options, Watch(self._counters))
        run_loads(bench, probing.targets(self._loaded.devices), self._meeting)

    def _session(self, runtime: Runtime, variables: Variables | None = None) -> StackSession:
        assert self._interpreter is not None
        python = None if RUNTIMES[runtime].bundled else self._interpreter.path
        if runtime in FRAMEWORKS:
            python = self._interpreter.frameworks_path or python
        session = StackSession(self._launcher, RUNTIMES[runtime], self._options, python, variables)
        if runtime in FRAMEWORKS:
            session.gpu_turn = functools.partial(self._turns.take, runtime)
        return session

    def _work_ahead(self, *, references: bool) -> None:
        from devcheck.rules.engine import all_rules

        all_rules()
        if references and self._probing is not None and "torch" in self._sessions:
            imported, stop = self._sessions["torch"].loaded, self._options.stop
            self._probing.references.work_ahead(
                self._probing.plan.checks["torch"], lambda: imported.is_set() or stop.is_set()
            )

    def _read_machine(self, native: NativeFacts) -> None:
        from devcheck.facts.collect import collect_facts
        from devcheck.scanner.libtorch import probe_libtorch

        options = self._options
        self._facts = collect_facts(
            self._launcher, self._interpreter, options.timeout, self._counters
        )
        self._facts.native = native
        self._use.result()
        wanted = self._probing is None or self._probing.plan.probes_libtorch
        self._libtorch = probe_libtorch(
            self._launcher, self._facts, options.devices, wanted, options.timeout
        )

    def _machine(self) -> Report:
        """What was found, without what ran on it."""
        sessions = self._sessions.values()
        other_stacks, other_devices, _ = self._libtorch
        self._facts.interpreter = self._interpreter
        # Two runtimes may share a driver.
        manifests = {(m.api, m.path): m for session in sessions for m in session.manifests}
        self._facts.manifests = list(manifests.values())
        report = Report(
            devcheck_version=__version__,
            created=datetime.datetime.now(datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ"),
            private=True,
            devices=[*(each for session in sessions for each in session.devices), *other_devices],
            scope=self._probing.plan.scope
            if self._probing
            else Scope(devices=[s.text for s in self._options.devices]),
            stacks=[*(session.stack for session in sessions), *other_stacks],
            facts=self._facts,
            libraries=self._libraries.found if self._libraries else [],
        )
        take_inventory(report)
        return report

    def _diagnosed(self, *, partial: bool) -> Report:
        from devcheck.rules.engine import diagnose

        report, probing = self._machine(), self._probing
        report.partial, report.health = partial, self._loaded.health
        if probing:
            report.results = probing.results(report.devices)
            report.measurements = [
                *self._loaded.measurements,
                *probing.measurements(report.devices),
            ]
        report.results += self._libtorch[2]
        report.findings = diagnose(report)
        return report

    def _verify_remedies(self, report: Report) -> None:
        from devcheck.scanner.libtorch import try_libtorch
        from devcheck.scanner.remedies import verify_remedies

        def trial(runtime: Runtime, variables: Variables) -> tuple[Stack, list[Device]]:
            if runtime not in self._sessions:
                return try_libtorch(self._launcher, self._facts, runtime, self._options, variables)
            session = self._session(runtime, variables)
            session.visit(try_opening)
            session.host.close()
            return session.stack, session.devices

        self._wait_for(self._threads.submit(verify_remedies, report, trial))

    def _wait_for(self, *work: "Future[Any]") -> None:
        """In short steps, between which a request to stop is heard."""
        pending = set(work)
        while pending:
            if self._options.stop.is_set():
                raise KeyboardInterrupt
            done, pending = wait(pending, timeout=0.1, return_when=FIRST_EXCEPTION)
            for future in done:
                future.result()
