"""List and probe the devices of a libtorch, and of R's torch, each in a worker of its own."""

import math
import os
import sys
from collections.abc import Sequence
from typing import Any

from devcheck.model.device import Device, Driver, Stack
from devcheck.model.facts import Facts
from devcheck.model.failure import Failure
from devcheck.model.native import Libtorch
from devcheck.model.result import Result
from devcheck.model.runtimes import RUNTIMES, Kind, Runtime
from devcheck.model.selector import Selector
from devcheck.runner.launcher import Launcher, start_failure
from devcheck.runner.worker import Answer, Variables, Worker
from devcheck.scanner.options import ScanOptions

PROBE = "empty_strided"

_SHAPE = [2, 3, 5]
# Filling the last, which has gaps, takes a kernel on a GPU and not only a transfer.
_STRIDES = {
    PROBE: [15, 5, 1],
    f"{PROBE}:layout=transposed": [1, 2, 6],
    f"{PROBE}:layout=sliced": [40, 12, 2],
}
_VALUES = [position + 0.5 for position in range(math.prod(_SHAPE))]
_VENDOR_IDS = {"cuda": 0x10DE, "rocm": 0x1002, "xpu": 0x8086}
_PATH_VARIABLE = {"darwin": "DYLD_LIBRARY_PATH", "win32": "PATH"}.get(
    sys.platform, "LD_LIBRARY_PATH"
)
# A gigabyte of libraries on a cold network disk is slow, not hung.
_LOAD_SECONDS = 300


def probe_libtorch(
    launcher: Launcher,
    facts: Facts,
    selectors: Sequence[Selector],
    probe_wanted: bool,
    timeout: float,
) -> tuple[list[Stack], list[Device], list[Result]]:
    stacks, devices, results = [], [], []
    for runtime, libtorch in _libtorches(facts).items():
        if not _wanted(selectors, runtime):
            continue
        # The facts already say why it would not load.
        if not libtorch.loadable:
            stacks.append(_stack(runtime, libtorch))
            continue
        with _Session(launcher, libtorch, timeout, {}) as session:
            stack, listed = _enumerate(session, runtime, selectors)
            results += _probe_selected(session, listed) if probe_wanted else []
        stacks.append(stack)
        devices += listed
    return stacks, devices, results


def try_libtorch(
    launcher: Launcher, facts: Facts, runtime: Runtime, options: ScanOptions, variables: Variables
) -> tuple[Stack, list[Device]]:
    """Examine one again under the variables of a fix."""
    libtorch = _libtorches(facts)[runtime]
    if libtorch.unloadable or "torch_cpu" not in libtorch.libraries:
        return _stack(runtime, libtorch), []
    with _Session(launcher, libtorch, options.timeout, variables) as session:
        stack, devices = _enumerate(session, runtime, options.devices)
        _probe_selected(session, devices)
    return stack, devices


def _libtorches(facts: Facts) -> dict[Runtime, Libtorch]:
    native = facts.native
    found: dict[Runtime, Libtorch | None] = {
        "libtorch": native.libtorch,
        "rtorch": native.r_torch.libtorch if native.r_torch else None,
    }
    return {runtime: libtorch for runtime, libtorch in found.items() if libtorch}


class _Session:
    """A worker with the libtorch loaded. It is replaced after any failure."""

    def __init__(
        self, launcher: Launcher, libtorch: Libtorch, timeout: float, variables: Variables
    ) -> None:
        self.libtorch = libtorch
        self.can_probe = False
        self._launcher = launcher
        self._timeout = timeout
        self._variables = variables
        self._worker: Worker | None = None

    def __enter__(self) -> "_Session":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._worker is not None:
            self._worker.close()

    def load(self) -> Failure | None:
        folder = self.libtorch.library_folder or ""
        inherited = {**os.environ, **self._variables}.get(_PATH_VARIABLE)
        search_path = filter(None, [folder, *self.libtorch.extra_folders, inherited])
        variables = {**self._variables, _PATH_VARIABLE: os.pathsep.join(search_path)}
        try:
            self._worker = self._launcher.spawn("libtorch", variables=variables)
        except OSError as error:
            return start_failure(error)
        files = [os.path.join(folder, name) for name in self.libtorch.libraries.values()]
        answer = self._worker.wait(phase="start", timeout=_LOAD_SECONDS)
        if answer.failure is None:
            answer = self._call(self._worker, "load", {"files": files}, "import", _LOAD_SECONDS)
            self.can_probe = self.can_probe or bool(answer.value)
        return answer.failure

    def ask(self, function: str, arguments: dict[str, Any], phase: str) -> Answer:
        failure = None if self._worker and self._worker.alive else self.load()
        if failure or self._worker is None:
            return Answer(failure=failure)
        return self._call(self._worker, function, arguments, phase, self._timeout)

    @staticmethod
    def _call(
        worker: Worker, function: str, arguments: dict[str, Any], phase: str, timeout: float
    ) -> Answer:
        answer = worker.call(function, arguments, phase=phase, timeout=timeout)
        if answer.failure is not None:
            # One error can poison a GPU's context for every later call.
            worker.kill()
        return answer


def _wanted(selectors: Sequence[Selector], runtime: Runtime, kind: Kind | None = None) -> bool:
    return not selectors or any(selector.may_match(runtime, kind) for selector in selectors)


def _enumerate(
    session: _Session, runtime: Runtime, selectors: Sequence[Selector]
) -> tuple[Stack, list[Device]]:
    stack = _stack(runtime, session.libtorch)
    stack.failure = session.load()
    if stack.failure is not None:
        return stack, []
    devices = [Device(f"{runtime}-cpu", runtime, "CPU", software=True, kind="cpu", hardware="cpu")]
    stack.drivers = [Driver("cpu", "cpu", devices=[devices[0].id])]
    kind = session.libtorch.flavour
    if kind != "cpu" and _wanted(selectors, runtime, kind):
        devices += _list_gpus(session, stack, kind)
    for device in devices:
        device.selected = not selectors or any(each.matches(device) for each in selectors)
    return stack, devices


def _list_gpus(session: _Session, stack: Stack, kind: Kind) -> list[Device]:
    answer = session.ask("list_devices", {"kind": kind}, "enumerate")
    if answer.failure is not None:
        stack.drivers.append(Driver(kind, kind, failure=answer.failure))
        return []
    if not (listing := answer.value):
        return []
    gpus = [_gpu(stack.runtime, kind, *each) for each in enumerate(listing["devices"])]
    notes = {"warnings": listing["warnings"], "libraries": listing["libraries"]}
    stack.drivers.append(Driver(kind, kind, devices=[gpu.id for gpu in gpus], **notes))
    return gpus


def _stack(runtime: Runtime, libtorch: Libtorch) -> Stack:
    """Its build is in the words that Python's torch uses for its own."""
    build = {"path": libtorch.path, "architectures": " ".join(libtorch.architectures)}
    if libtorch.flavour != "cpu":
        build["hip" if libtorch.flavour == "rocm" else libtorch.flavour] = libtorch.toolkit or "yes"
    known = {name: value for name, value in build.items() if value}
    return Stack(runtime, version=libtorch.version, build=known)


def _gpu(runtime: Runtime, kind: Kind, index: int, described: dict[str, str]) -> Device:
    return Device(
        id=RUNTIMES[runtime].device_id(kind, index),
        runtime=runtime,
        name=described.get("name") or ("Apple GPU" if kind == "mps" else f"{kind} device {index}"),
        software=False,
        kind=kind,
        vendor_id=_VENDOR_IDS.get(kind),
        integrated=kind == "mps",
        capability=described.get("capability"),
        pci_address=described.get("pci_address"),
    )


def _probe_selected(session: _Session, devices: list[Device]) -> list[Result]:
    return [result for device in devices if device.selected for result in _probe(session, device)]


def _probe(session: _Session, device: Device) -> list[Result]:
    results = [Result(device.id, PROBE, case, "skipped", dtype="float32") for case in _STRIDES]
    version = session.libtorch.version or "of this version"
    reason = "" if session.can_probe else f"libtorch {version} has no C entry point for this op"
    index = int(device.id.partition(":")[2] or -1)
    for result in results:
        if reason:
            result.detail = reason
            continue
        layout = {"shape": _SHAPE, "strides": _STRIDES[result.case], "values": _VALUES}
        _judge(result, session.ask(PROBE, {"kind": device.kind, "index": index, **layout}, "run"))
        if result.status == "timeout":
            reason = f"{result.case} hung on this device"
    if all(result.failure or result.status == "skipped" for result in results):
        device.failure = results[0].failure
    return results


def _judge(result: Result, answer: Answer) -> None:
    if failure := answer.failure:
        result.status, result.failure = failure.kind, failure
        result.detail = failure.message.partition("\n")[0]
        return
    expected: dict[str, Sequence[object]] = {
        "sizes": _SHAPE,
        "strides": _STRIDES[result.case],
        "values": [*map(repr, _VALUES)],
    }
    result.status = "pass"
    for name, wanted in expected.items():
        if (got := answer.value[name]) != wanted:
            at = next(
                at for at, pair in enumerate(zip(got, wanted, strict=True)) if len({*pair}) > 1
            )
            result.status = "wrong"
            result.detail = f"{name}[{at}] is {got[at]}, not {wanted[at]}"
            return
