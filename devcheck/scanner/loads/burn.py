"""--burn: all cards at full load at once, in slices between which the records fill."""

import math
import time
from collections.abc import Sequence
from typing import Any

from devcheck.facts.limits import spare_memory
from devcheck.facts.root import Root
from devcheck.model.health import Burn, BurnSample
from devcheck.scanner.discovery import Target
from devcheck.scanner.loads.bench import Bench
from devcheck.scanner.options import usable_cores
from devcheck.scanner.threads import side_by_side

_SAMPLE_SECONDS = 0.25


def burn(bench: Bench, targets: Sequence[Target], seconds: float) -> None:
    burns = {target.device.id: Burn(target.device.id) for target in targets}
    bench.report.health.burns = list(burns.values())
    with bench.watch.sampling(_SAMPLE_SECONDS):
        side_by_side(lambda each: _burn(bench, each, burns[each.device.id], seconds), targets)
    bench.report.health.under_load = bench.watch.under_load()


def _burn(bench: Bench, target: Target, record: Burn, seconds: float) -> None:
    device, threads = target.device, usable_cores()
    spare = spare_memory(Root())
    answer = bench.call(target, "burn.start", {"threads": threads, "host_bytes": spare})
    if answer.failure is None:
        record.dtype, record.free_bytes = answer.value["dtype"], answer.value["free_bytes"]
    # Enough slices to draw a short burn, and not too many to keep of a long one.
    usual = min(max(seconds / 8, 0.25), 1) if seconds < 300 else min(seconds / 300, 30)
    shares_memory = device.software or device.integrated
    with bench.watch.loading(bench.counters(device)):
        # However short it is, it checks something.
        elapsed = 0.0
        while answer.failure is None and elapsed < seconds:
            bench.options.progress(f"burn {device.id}", int(elapsed), math.ceil(seconds))
            arguments = {
                "seconds": min(usual, max(seconds - elapsed, 0.25)),
                "threads": threads,
                # Others may have taken memory since it began, and must not be killed for ours.
                "may_grow": not shares_memory or spare_memory(Root()) > spare // 3,
            }
            timeout = usual + bench.options.timeout
            started = time.monotonic()
            answer = bench.call(target, "burn.run", arguments, timeout=timeout)
            took = time.monotonic() - started
            # Time in which the job was paused is no load.
            elapsed += took if took < timeout else usual
            if answer.failure is None:
                _note(bench, target, record, answer.value, elapsed)
    record.failure, record.finished = answer.failure, answer.failure is None
    bench.options.progress(f"burn {device.id}", math.ceil(seconds), math.ceil(seconds))
    target.close()


def _note(bench: Bench, target: Target, record: Burn, told: dict[str, Any], at: float) -> None:
    record.products += told["products"]
    record.wrong_products += told["wrong_products"]
    record.wrong_blocks += told["wrong_blocks"]
    record.checked_bytes = max(record.checked_bytes, told["checked_bytes"])
    corrupt = told["wrong_products"] + told["wrong_blocks"]
    sample = BurnSample(round(at, 2), float(f"{told['speed']:.4g}"), corrupt)
    before = bench.counters(target.device)
    sample.contended = before.is_busy if before else told["contended"]
    if now := bench.counters(target.device, bench.watch.latest):
        sample.celsius, sample.clock_mhz = now.celsius, now.clock_mhz
        sample.power_watts = now.power_watts
    record.samples.append(sample)
