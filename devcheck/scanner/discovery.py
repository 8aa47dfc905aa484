"""Load one stack, ask each of its drivers for devices in a process of its own, and open them."""

import contextlib
import os
import re
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from devcheck.model.device import Device, Driver, Stack
from devcheck.model.facts import Manifest
from devcheck.model.failure import Failure
from devcheck.model.runtimes import Descriptor, Kind
from devcheck.runner.host import CAN_FORK, Host
from devcheck.runner.launcher import Launcher
from devcheck.runner.worker import Answer, Variables, Worker
from devcheck.scanner.drivers import DriverSlot, driver_slots
from devcheck.scanner.hardware import tidy_device
from devcheck.scanner.options import ScanOptions, usable_cores
from devcheck.scanner.threads import side_by_side

_WITHOUT_LAYERS = {"VK_LOADER_LAYERS_DISABLE": "~implicit~"}
_SECOND_TRY_SECONDS = 10
_LOAD_ERROR = re.compile(r"cannot open shared object|undefined symbol|version .* not found")

# Mesa prints this on every machine without a screen.
_NO_DISPLAY = re.compile("XDG_RUNTIME_DIR")


@dataclass
class Target:
    """A device, and the way to get a worker that has it open."""

    device: Device
    stack: "StackSession"
    variables: Variables
    index: int
    # The worker that enumerated it has already paid for starting the driver.
    spare: Worker | None = None
    # How many workers were lost while they opened it. Those that tried together count as one.
    losses: int = 0
    # A copy of a target, made for other variables, must not get it.
    _kept: Worker | None = field(default=None, init=False)

    def keep(self, worker: Worker) -> None:
        """For the next `open`, which then need not pay for a context and its libraries."""
        self.close()
        self._kept = worker if worker.alive else None

    def close(self) -> None:
        kept, self._kept = self._kept, None
        if kept is not None:
            kept.close()

    def open(self, host: Host | None = None) -> Worker | Failure:
        if host is None and self._kept is not None:
            kept, self._kept = self._kept, None
            return kept
        opened = self._open_once(host)
        died = isinstance(opened, Failure) and opened.kind == "crash"
        return self._open_once(host) if died else opened

    def _open_once(self, host: Host | None) -> Worker | Failure:
        spare, self.spare = self.spare, None
        worker = spare or (host or self.stack.host).new_worker()
        if isinstance(worker, Failure):
            return worker
        arguments, losses = {"kind": self.device.kind, "index": self.index}, self.losses
        if self.device.runtime == "torch":
            arguments |= {"threads": min(4, max(usable_cores() // 2, 1)), "losses": losses}
        failure = worker.call(
            "open_device",
            arguments,
            phase="open",
            timeout=self.stack.options.timeout,
            variables=self.variables,
        ).failure
        if failure is not None:
            self.losses = max(self.losses, losses + (not worker.alive))
            # A driver often prints its reason, and returns only a code.
            printed = dict.fromkeys(worker.last_output().splitlines())
            lines = (line for line in printed if not _NO_DISPLAY.search(line))
            failure.stderr = failure.stderr or "\n".join(lines)
        return failure or worker


@dataclass
class _Listing:
    driver: Driver
    variables: Variables
    described: list[dict[str, Any]] = field(default_factory=list)
    worker: Worker | None = None


class StackSession:
    """Its records fill as the work goes on, so that an interrupted scan keeps what it has."""

    def __init__(
        self,
        launcher: Launcher,
        runtime: Descriptor,
        options: ScanOptions,
        python: str | None = None,
        variables: Variables | None = None,
    ) -> None:
        self.options = options
        self.stack = Stack(runtime.name)
        self.manifests: list[Manifest] = []
        # Set when the import has ended, one way or another.
        self.loaded = threading.Event()
        # And when no more devices will be found.
        self.listed = threading.Event()
        # Held while its workers are on any device but the CPU.
        self.gpu_turn: Callable[[], contextlib.AbstractContextManager[None]] | None = None
        self._targets: dict[Kind, list[Target]] = {}
        self._launcher, self._runtime, self._python = launcher, runtime, python
        self._variables = {**runtime.variables, **(variables or {})}
        self.host = self.new_host({})

    @property
    def targets(self) -> list[Target]:
        return [target for targets in self._targets.values() for target in targets]

    @property
    def devices(self) -> list[Device]:
        return [target.device for target in self.targets]

    def peers(self, target: Target) -> list[int]:
        """The indices of the other selected devices of its kind, from the next one round."""
        alike = [each.index for each in self._targets[target.device.kind] if each.device.selected]
        position = alike.index(target.index)
        return [*alike[position + 1 :], *alike[:position]]

    def new_host(self, variables: Variables) -> Host:
        return Host(
            self._launcher,
            self._runtime.worker,
            python=self._python,
            variables={**self._variables, **variables},
            import_timeout=self.options.import_timeout,
            fork=CAN_FORK and self._runtime.forks and not self.options.spawn,
        )

    def visit(self, use: Callable[[Target], None]) -> None:
        """Hand each selected device to `use`, in a thread of its own, as soon as it is found."""
        try:
            self._visit(use)
        finally:
            self.listed.set()

    def _visit(self, use: Callable[[Target], None]) -> None:
        self.options.progress(self._runtime.package, 0, 1)
        about = self.host.start()
        self.loaded.set()
        self.options.progress(self._runtime.package, 1, 1)
        if isinstance(about, Failure):
            self.stack.installed = about.message != f"No module named '{self._runtime.package}'"
            self.stack.failure = about if self.stack.installed else None
            return
        self.stack.version, self.stack.build = about["version"], about["build"]
        merged = {**os.environ, **self._variables}
        slots = driver_slots(
            self._runtime, about, {k: v for k, v in merged.items() if v is not None}
        )
        self.manifests = [slot.manifest for slot in slots if slot.manifest]
        wanted = [slot for slot in slots if self.options.wants(self.stack.runtime, slot.kind)]
        self._targets = {slot.kind: [] for slot in wanted}
        unlisted = set(self._targets)

        def visit_kind(kind: Kind) -> None:
            with self.gpu_turn() if self.gpu_turn and kind != "cpu" else contextlib.nullcontext():
                found = self._find([slot for slot in wanted if slot.kind == kind])
                self._targets[kind] = found
                unlisted.remove(kind)
                if not unlisted:
                    self.listed.set()
                side_by_side(use, [each for each in found if each.device.selected])

        side_by_side(visit_kind, list(self._targets))
        order = list(self._targets)
        self.stack.drivers.sort(key=lambda driver: order.index(driver.kind))

    def _find(self, slots: Sequence[DriverSlot]) -> list[Target]:
        listings = side_by_side(self._enumerate, slots)
        self.stack.drivers += [listing.driver for listing in listings]
        targets: dict[tuple[object, ...], Target] = {}
        listed: list[tuple[_Listing, Target]] = []
        for listing in listings:
            twins: Counter[tuple[object, ...]] = Counter()
            for index, described in enumerate(listing.described):
                device = tidy_device(
                    Device(id="", runtime=self.stack.runtime, kind=listing.driver.kind, **described)
                )
                # Two manifests may name one driver; one driver may list two equal cards.
                model = (device.name, device.driver, device.model_id, device.pci_address)
                twins[model] += 1
                target = Target(device, self, listing.variables, index)
                listed.append((listing, targets.setdefault((*model, twins[model]), target)))
        ordered = self._numbered(list(targets.values()))
        for listing, target in listed:
            listing.driver.devices.append(target.device.id)
            if target.device.selected and target.variables is listing.variables and listing.worker:
                target.spare, listing.worker = listing.worker, None
        for listing in listings:
            if listing.worker is not None:
                listing.worker.close()
        return ordered

    def _numbered(self, targets: list[Target]) -> list[Target]:
        """A framework's numbers are its own. Elsewhere real GPUs come first."""
        if self._runtime.bundled:
            targets.sort(key=lambda each: (each.device.software, each.device.integrated))
        selectors = self.options.devices
        for ordinal, target in enumerate(targets):
            device = target.device
            device.id = self._runtime.device_id(device.kind, ordinal)
            device.selected = not selectors or any(each.matches(device) for each in selectors)
            if device.kind in self._runtime.slow_kinds and self.options.level != "full":
                device.selected &= self.options.names(device.runtime, device.kind)
        return targets

    def _enumerate(self, slot: DriverSlot) -> _Listing:
        driver = Driver(slot.name, slot.kind, slot.manifest.path if slot.manifest else None)
        variables = dict(slot.variables)
        worker, answer = self._list(slot.kind, variables, self.options.timeout)
        bad_fork = answer.failure is not None and answer.failure.exception == "BadForkError"
        if bad_fork:
            self.host.stop_forking()
        if bad_fork or (answer.failure is not None and answer.failure.from_outside):
            worker, answer = self._list(slot.kind, variables, self.options.timeout)
        driver.failure = answer.failure
        if answer.failure is not None and slot.kind == "vulkan":
            variables |= _WITHOUT_LAYERS
            timeout = min(self.options.timeout, _SECOND_TRY_SECONDS)
            worker, answer = self._list(slot.kind, variables, timeout)
            driver.layer_at_fault = answer.failure is None
        if worker is None:
            return _Listing(driver, variables)
        driver.warnings, driver.libraries = answer.value["warnings"], answer.value["libraries"]
        self.stack.build |= answer.value.get("build", {})
        if not answer.value["devices"]:
            printed = worker.last_output().splitlines()
            driver.warnings += dict.fromkeys(line for line in printed if _LOAD_ERROR.search(line))
        elif slot.manifest is not None:
            # The loader is more lenient than our parser.
            slot.manifest.problem = None
        return _Listing(driver, variables, answer.value["devices"], worker)

    def _list(
        self, kind: Kind, variables: Variables, timeout: float
    ) -> tuple[Worker | None, Answer]:
        worker = self.host.new_worker()
        if isinstance(worker, Failure):
            return None, Answer(failure=worker)
        answer = worker.call(
            "list_devices", {"kind": kind}, phase="enumerate", timeout=timeout, variables=variables
        )
        if answer.failure is None:
            return worker, answer
        worker.close()
        return None, answer


def try_opening(target: Target) -> None:
    """See whether the device runs any kernel at all."""
    opened = target.open()
    if isinstance(opened, Failure):
        target.device.failure = opened
    else:
        opened.close()
