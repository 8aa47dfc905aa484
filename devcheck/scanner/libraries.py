"""Import each library in a worker of its own, and run its kernels there."""

import contextlib
import glob
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from devcheck.catalogue.check import Check
from devcheck.catalogue.prepare import prepare
from devcheck.facts.native.gpu_code import read_gpu_code
from devcheck.facts.packages import Layout, others_unmet, requirements_here
from devcheck.model.device import Device
from devcheck.model.facts import Interpreter
from devcheck.model.failure import Failure
from devcheck.model.failure_kinds import lacks_room
from devcheck.model.libraries import LIBRARIES, Library, normalised
from devcheck.model.native import is_vendors
from devcheck.model.result import Result
from devcheck.model.versions import numbers
from devcheck.runner.device_queue import DeviceQueue, Outcome, Task
from devcheck.runner.host import Host
from devcheck.runner.launcher import Launcher
from devcheck.runner.output_tail import last_lines
from devcheck.runner.worker import Answer, StoppedError, Variables, Worker
from devcheck.scanner.discovery import StackSession, Target
from devcheck.scanner.frameworks import GpuTurns
from devcheck.scanner.options import ScanOptions, usable_cores
from devcheck.scanner.plan import library_checks
from devcheck.scanner.results import bare_result, result_of

# As it is imported, bitsandbytes may fetch a kernel from the Hugging Face Hub.
_OFFLINE = {"HF_HUB_OFFLINE": "1"}
_NOT_FREE = "the device is not free"
_WANTS_TORCH = re.compile(r"lib(?:c10|torch)\w*\.(?:so|dylib)")
_COMPILER_ERROR = re.compile(r"(?m)^.*(?:\berror\b|cannot find -l).*$")


@dataclass
class _Loaded:
    library: Library
    worker: Worker
    variables: Variables


class Libraries:
    """All goes on beside the scan's other work. Kernels take turns with the frameworks."""

    def __init__(
        self,
        launcher: Launcher,
        options: ScanOptions,
        python: Interpreter,
        torch: StackSession | None,
    ) -> None:
        self.found: list[Library] = []
        self._launcher, self._options, self._python, self._torch = launcher, options, python, torch
        self._loaded: list[_Loaded] = []
        self._folders = contextlib.ExitStack()

    def examine(self, turns: GpuTurns) -> None:
        found = self._find(self._python.path)
        # A program that needs no torch runs in its own environment, wherever torch was found.
        for library in self._find(earlier).values() if (earlier := self._python.earlier) else ():
            if library.modules and not library.row.on_torch:
                names = [library.name, *library.modules]
                found = {name: each for name, each in found.items() if not each.is_among(names)}
                found[library.name], library.python = library, earlier
        self.found = list(found.values())
        # An import may touch a GPU, and must not be taken for another process on it.
        turns.counters_read.wait()
        wanted = [library for library in self.found if library.installed and self._wants(library)]
        # Those without torch need not wait for it.
        wanted.sort(key=lambda library: library.row.on_torch)
        with ThreadPoolExecutor(max(usable_cores() // 2, 2), "devcheck-libraries") as pool:
            examined = pool.map(lambda library: self._examine(library, turns), wanted)
            self._loaded = list(filter(None, examined))

    def retry_alone(self) -> None:
        """Once the probes are done: they may have taken the device, or shown it to be unusable."""
        for loaded in self._loaded:
            results = loaded.library.results
            working = {target.device.id for target in self._targets()}
            if any(each.detail == _NOT_FREE or each.device not in working for each in results):
                for target in self._targets():
                    target.close()
                self._run_kernels(loaded)

    def _examine(self, library: Library, turns: GpuTurns) -> _Loaded | None:
        loaded = self._load(library)
        if loaded is not None and self._torch is not None:
            self._torch.listed.wait()
            with turns.take(library.name):
                self._run_kernels(loaded)
        return loaded

    def _run_kernels(self, loaded: _Loaded) -> None:
        library, spare = loaded.library, loaded.worker if loaded.worker.alive else None
        checks, library.results = library_checks(library.row.module, self._options.seed), []
        for target in self._targets():
            own = replace(target, variables={**target.variables, **loaded.variables}, spare=spare)
            for check in (c for c in checks if not c.kinds or target.device.kind in c.kinds):
                result, own.spare = self._run(library, check, own)
                library.results = [*library.results, result]
            spare = own.spare
        # Its context goes before the next library's is made.
        if spare is not None:
            spare.kill()

    def close(self) -> None:
        self._folders.close()

    def _find(self, python: str) -> dict[str, Library]:
        known = {row.name: row.module for row in LIBRARIES.values()}
        named = list(self._options.libraries)
        answer = self._launcher.ask(
            "packages",
            "find_libraries",
            {"known": known, "named": named},
            python=python,
            timeout=self._options.import_timeout,
        )
        if answer.failure is not None:
            why = f"its Python could not be asked for it: {answer.failure}"
            return {name: Library(name, skipped=why) for name in map(normalised, named)}
        layout = Layout(**answer.value["layout"])
        libraries: dict[str, Library] = {}
        for asked, found in answer.value["found"].items():
            library = Library(normalised(asked), installed=False)
            if found is not None:
                declared = found.pop("requires")
                library = Library(**found | {"name": normalised(found["name"])})
                library.requires = requirements_here(declared, layout)
                library.unmet = others_unmet(declared, layout)
            # One package may have been asked for under several names.
            first = libraries.setdefault(library.name, library)
            first.modules = list(dict.fromkeys([*first.modules, *library.modules]))
        return libraries

    def _wants(self, library: Library) -> bool:
        options = self._options
        if library.is_among(options.libraries):
            return True
        if options.level == "quick" or options.probes or self._torch is None:
            library.skipped = "this scan imports only the libraries that --library names"
        elif library.row.slow and options.level != "full":
            library.skipped = "it is slow to import, so only --library and --full do that"
            return True
        return not library.skipped

    def _load(self, library: Library) -> _Loaded | None:
        row, variables = library.row, {**_OFFLINE, **self._own_cache(library)}
        worker = self._import(library, variables, on_torch=row.on_torch)
        # An extension that does not declare torch may still count on its having been imported.
        wants_torch = library.failure and _WANTS_TORCH.search(library.failure.message)
        if wants_torch and not (row.on_torch or library.python):
            worker = self._import(library, variables, on_torch=True)
        if worker is None:
            return None
        if library.imported and row.warm_up:
            self._evaluate(worker, row.warm_up, library)
        if library.imported and library.load_error is None and row.on_torch and self._torch:
            return _Loaded(library, worker, variables)
        worker.kill()
        return None

    def _import(self, library: Library, variables: Variables, *, on_torch: bool) -> Worker | None:
        """Fills in what the import shows. Gives the worker, unless the import failed."""
        worker = self._new_worker(library, on_torch)
        if isinstance(worker, str):
            library.skipped = worker
            return None
        row, path = library.row, library.path or ""
        folder = glob.escape(os.path.dirname(path))
        arguments = {
            "modules": ["torch"] * on_torch + ([] if library.skipped else library.modules),
            "lazy": row.lazy,
            "extensions": [f"{folder}/{each}.*" for each in row.extensions if path],
            "own_files": path,
        }
        timeout = self._options.import_timeout
        answer = worker.call(
            "import_library", arguments, phase="import", timeout=timeout, variables=variables
        )
        library.failure = answer.failure
        if answer.failure is None:
            library.load_error = answer.value["load_error"]
            if raised := answer.value["raised"]:
                library.failure = Failure("error", "import", raised["message"], raised["exception"])
                library.failure.stderr = last_lines(raised["traceback"])
        if library.failure is not None:
            worker.kill()
            return None
        library.imported = not library.skipped
        # Copies of the vendors' libraries, which wheels bring along, hold no kernel of its own.
        files = [file for file in answer.value["files"] if not is_vendors(os.path.basename(file))]
        library.gpu_code = [code for file in files for code in read_gpu_code(file)]
        if library.imported and row.finds_gpu:
            self._ask_of_gpus(worker, library, files)
        return worker

    def _new_worker(self, library: Library, on_torch: bool) -> Worker | str:
        """Or why there is none."""
        torch = self._torch if on_torch else None
        while torch is not None and not torch.stack.version and torch.stack.installed:
            if torch.stack.failure is not None:
                return "torch cannot be imported"
            if self._launcher.stopping.wait(0.02):
                raise StoppedError
        timeout = self._options.import_timeout
        host = Host(
            self._launcher,
            "packages",
            python=library.python or self._python.path,
            variables={},
            import_timeout=timeout,
            fork=False,
        )
        worker = (torch.host if torch and torch.stack.installed else host).new_worker()
        return f"no worker started: {worker}" if isinstance(worker, Failure) else worker

    def _ask_of_gpus(self, worker: Worker, library: Library, files: Sequence[str]) -> None:
        row = library.row
        answer = self._evaluate(worker, row.finds_gpu, library)
        library.finds_gpu = answer.value
        if library.finds_gpu and row.opens_later:
            arguments = {"stem": row.opens_later, "files": files}
            timeout = self._options.import_timeout
            answer = worker.call("open_as_it_would", arguments, phase="open", timeout=timeout)
            library.load_error = answer.value
        # An exception may only mean that this release has no such function.
        if answer.failure is not None and answer.failure.kind != "error":
            library.failure = answer.failure

    def _evaluate(self, worker: Worker, expression: str, library: Library) -> Answer:
        arguments = {"expression": expression, "module": library.row.module}
        timeout = self._options.import_timeout
        return worker.call("evaluate", arguments, phase="enumerate", timeout=timeout)

    def _own_cache(self, library: Library) -> Variables:
        """An empty one, since a full one hides a missing compiler. One that is unusable stays."""
        if library.row.cache is None:
            return {}
        variable, default = library.row.cache
        theirs = Path(os.path.expanduser(os.environ.get(variable) or default))
        nearest = next((each for each in (theirs, *theirs.parents) if os.path.exists(each)), theirs)
        try:
            # On the same disk, since the temporary one may forbid running what is compiled.
            folder = tempfile.TemporaryDirectory(
                prefix=".devcheck-", dir=nearest, ignore_cleanup_errors=True
            )
        except OSError:
            return {}
        return {variable: self._folders.enter_context(folder)}

    def _targets(self) -> Iterator[Target]:
        """One working device of each architecture: a library's code is the same on the others."""
        seen = set()
        for target in self._torch.targets if self._torch else ():
            device = target.device
            if device.selected and not device.failure:
                if (device.kind, device.capability) not in seen:
                    yield target
                seen.add((device.kind, device.capability))

    def _run(self, library: Library, check: Check, target: Target) -> tuple[Result, Worker | None]:
        """With the worker, if that can be used again."""
        device, least = target.device, library.row.least_capability
        if least and device.kind == "cuda" and numbers(device.capability) < numbers(least):
            why = f"it needs compute capability {least} or more"
            return bare_result(device, check, "unsupported", why), target.spare
        worker = target.open()
        # It may have been forked before the scan learnt that forks cannot use this GPU.
        if isinstance(worker, Failure):
            worker = target.open()
        if isinstance(worker, Failure):
            return _not_run(device, check, worker), None
        prepared = prepare(check)
        # The kernel may import more of the library, and compile.
        opened, timeout = iter([worker]), self._options.import_timeout
        queue = DeviceQueue(lambda: next(opened, None) or target.open(), timeout)
        # Asking for more would open the device again after a crash.
        _, outcome = next(queue.run([Task(prepared.job, check.probe, None)]))
        if outcome.failure is None:
            return result_of(device, prepared, outcome), worker
        queue.close()
        if lacks_room(outcome.failure):
            return _not_run(device, check, outcome.failure), None
        if _lacks_the_function(check, outcome.failure):
            return bare_result(device, check, "skipped", str(outcome.failure)), None
        return result_of(device, prepared, _with_compilers_words(outcome, worker)), None


def _not_run(device: Device, check: Check, failure: Failure) -> Result:
    result = bare_result(device, check, "skipped", _NOT_FREE)
    result.failure = failure
    return result


def _lacks_the_function(check: Check, failure: Failure) -> bool:
    """A release that we do not know may have moved what the probe calls. That is no fault."""
    module = check.needs[0]
    absent = re.fullmatch(rf"module '{module}' has no attribute '(\w+)'", failure.message)
    is_called = absent is not None and f"{module}.{absent[1]}(" in (check.torch or "")
    return is_called or failure.message == f"No module named '{module}'"


def _with_compilers_words(outcome: Outcome, worker: Worker) -> Outcome:
    """Triton raises only the command that failed. The compiler has printed why."""
    failure = outcome.failure
    if failure is not None and failure.exception == "CalledProcessError":
        said = _COMPILER_ERROR.findall(worker.last_output())
        failure.message = "\n".join([*said[:1], failure.message])
    return outcome
