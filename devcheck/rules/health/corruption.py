"""What went wrong under load: corrupt values, a burn that stopped or sagged, and memory errors."""

import statistics
from collections.abc import Iterator

from devcheck.model.failure_kinds import is_refusal, lacks_room
from devcheck.model.finding import Fix
from devcheck.model.health import Burn, LoadCheck
from devcheck.model.measurement import figure
from devcheck.model.report import Report
from devcheck.model.result import BROKEN, Result
from devcheck.model.words import count, device_range
from devcheck.rules.health.cards import CardState, about, card_states, service_fix, vendor_tool
from devcheck.rules.rule import Observation, rule

_SUSPECT = "Take it out of service. Undo any overclocking, and have its memory and power checked."
# Fewer say nothing of a trend.
_LEAST_SAMPLES = 8
# The ops on whose values torch's measurements rest. A copy rests on none.
_OPS_OF = {
    "matmul": {
        *("matmul", "arange", "remainder", "cat", "flip", "neg"),
        *("add", "sub", "mul", "abs", "amax", "_to_copy", "copy", "unsqueeze"),
    },
    "launch_latency": {"add", "zeros", "ones", "fill"},
}


@rule("corrupt-under-load", "hardware-fault")
def corrupt(report: Report) -> Iterator[Observation]:
    """A burn or a measurement gave wrong values, with no error raised.

    Their answers are known beforehand. Programs on such a device compute garbage and go on.
    """
    signs: dict[str, list[str]] = {}
    for burn in report.health.burns:
        wrong = {
            f"{burn.wrong_products:,} of {count(burn.products, 'product')}": burn.wrong_products,
            f"{count(burn.wrong_blocks, 'block')} of memory": burn.wrong_blocks,
        }
        for what in filter(wrong.__getitem__, wrong):
            first = next((each.seconds for each in burn.samples if each.corrupt), 0)
            signs.setdefault(burn.device, []).append(f"{what} wrong, from {first:.0f} s on")
    for check in _own_checks(report):
        if check.corrupt and not any(_spoils(r, check, report) for r in _broken(report, check)):
            signs.setdefault(check.devices[0], []).append(f"wrong values while timing {check.name}")
    if signs:
        emulated = all(device.emulated for device in report.devices if device.id in signs)
        yield Observation(
            "warning" if emulated else "error",
            f"{device_range(list(signs))} gives corrupt values under load.",
            [f"{device}: {sign}" for device, seen in signs.items() for sign in seen],
            [service_fix(report, _SUSPECT)],
            devices=list(signs),
        )


def _own_checks(report: Report) -> Iterator[LoadCheck]:
    return (c for c in report.health.checks if c.backend is None and len(c.devices) == 1)


def _broken(report: Report, check: LoadCheck) -> list[Result]:
    """On its device. They have findings of their own."""
    failing = (each for each in report.results if each.status in BROKEN and not each.known_bug)
    return [each for each in failing if each.device == check.devices[0]]


def _spoils(result: Result, check: LoadCheck, report: Report) -> bool:
    """Whether that bug explains the check's wrong values. Any other must not hide them."""
    device = next(each for each in report.devices if each.id == result.device)
    if device.runtime != "torch":
        return report.is_core(result, device)
    return result.op in _OPS_OF.get(check.name, ())


@rule("fails-under-load", "backend-bug")
def fails(report: Report) -> Iterator[Observation]:
    """A device passes its probes, and crashes, hangs or raises an error when its speed is measured.

    A refusal, or want of memory, only leaves that figure out.
    """
    failed = [
        (check, check.failure)
        for check in _own_checks(report)
        if check.failure and not (is_refusal(check.failure) or lacks_room(check.failure))
        if not check.failure.from_outside and check.failure.phase != "start"
        if not _broken(report, check)
    ]
    if devices := list(dict.fromkeys(check.devices[0] for check, _ in failed)):
        yield Observation(
            "warning",
            f"The speed of {device_range(devices)} could not be measured: it fails under load.",
            [f"{check.devices[0]}, {check.name}: {failure}" for check, failure in failed],
            [Fix("See whether it lasts a longer load.", ["devcheck scan --quick --burn 60"])],
            devices=devices,
        )


@rule("burn-failed", "hardware-fault")
def burn_failed(report: Report) -> Iterator[Observation]:
    """A device crashed, hung or raised an error during --burn."""
    stopped = (each for each in report.health.burns if not _lacked_memory(each))
    # Neither is a fault of the card's. The gate says that the burn did not run.
    failed = [
        each
        for each in stopped
        if each.failure and not (is_refusal(each.failure) or each.failure.from_outside)
    ]
    yield from _stopped(failed, "failed", service_fix(report, _SUSPECT))


@rule("burn-out-of-memory", "out-of-memory")
def burn_without_memory(report: Report) -> Iterator[Observation]:
    """--burn could not get the memory that seemed free, so it says nothing of the device.

    That is also the usual reason when its process is killed from outside.
    """
    failed = list(filter(_lacked_memory, report.health.burns))
    fix = Fix("Stop whatever else uses the device, or raise this process's limit on memory.")
    killed = all(each.failure and each.failure.from_outside for each in failed)
    how = "was killed, perhaps for want of memory" if killed else "could not get its memory"
    yield from _stopped(failed, how, fix)


def _lacked_memory(burn: Burn) -> bool:
    if burn.failure is None:
        return False
    return lacks_room(burn.failure) or (burn.failure.from_outside and burn.failure.kind == "crash")


def _stopped(burns: list[Burn], how: str, fix: Fix) -> Iterator[Observation]:
    if burns:
        yield Observation(
            "error",
            f"The burn of {device_range([burn.device for burn in burns])} {how}.",
            [
                f"{burn.device}, after {burn.samples[-1].seconds if burn.samples else 0:.0f} s: "
                f"{burn.failure}"
                for burn in burns
            ],
            [fix],
            devices=[burn.device for burn in burns],
        )


@rule("burn-slowed", "device-degraded", card_states)
def sagged(cards: list[CardState]) -> Iterator[Observation]:
    """A device lost over a quarter of its speed during --burn, or a processor over half.

    A card that settles at its power limit loses less. Poor cooling is the usual cause.
    """

    def evidence(card: CardState) -> list[str]:
        early, late = _trend(card) or (0, 0)
        hottest = card.loaded and card.loaded.celsius
        told = f"from {figure(early, 'TFLOP/s')} to {figure(late, 'TFLOP/s')}"
        return [f"{told}, at up to {hottest:.0f} C" if hottest else told]

    def has_sagged(card: CardState) -> bool:
        early, late = _trend(card) or (0, 0)
        return late < early * (0.75 if card.hardware.is_gpu else 0.5)

    chosen = list(filter(has_sagged, cards))
    fixes = [service_fix(c.report, "Have its cooling checked.") for c in chosen[:1]]
    yield from about(chosen, "warning", "{} slows down under lasting load.", evidence, fixes)


def _trend(card: CardState) -> tuple[float, float] | None:
    """Its speed in the first quarter of its burn and in the last, with no neighbour about."""
    burn = next((each for each in card.report.health.burns if each.device == card.id), None)
    # The first sample is of a cold card, before its power limit has bitten.
    speeds = [each.speed for each in burn.samples[1:] if not each.contended] if burn else []
    quarter = len(speeds) // 4
    # These are counted once the burn's own process has ended. A desktop always has some.
    usual = (card.before.processes or 0) * card.before.drives_display
    if len(speeds) < _LEAST_SAMPLES or (card.loaded and (card.loaded.processes or 0) > usual):
        return None
    return statistics.median(speeds[:quarter]), statistics.median(speeds[-quarter:])


@rule("gpu-memory-errors", "hardware-fault", card_states)
def memory_errors(cards: list[CardState]) -> Iterator[Observation]:
    """A GPU's counts of memory errors rose under load, or an AMD GPU has had uncorrected ones.

    Corrected errors harm no value, but a rising count often comes before those that do.
    """

    def new(card: CardState, kind: str) -> int:
        before, after = (getattr(c, f"{kind}_errors", None) for c in (card.before, card.loaded))
        return int(max(after - before, 0)) if after and before is not None else 0

    def evidence(card: CardState) -> list[str]:
        earlier = card.before.uncorrected_errors or 0
        return [
            f"{new(card, 'uncorrected')} uncorrected and {new(card, 'corrected')} corrected errors "
            f"in the scan, and {earlier} uncorrected ones before it"
        ]

    severe = [card for card in cards if new(card, "uncorrected")]
    mild = [
        card
        for card in cards
        if not new(card, "uncorrected")
        # gpu-hardware-errors has NVIDIA's earlier ones.
        if new(card, "corrected")
        or (card.hardware.vendor == "AMD" and card.before.uncorrected_errors)
    ]
    tools = vendor_tool([*severe, *mild], "nvidia-smi -q -d ECC", "rocm-smi --showrasinfo")
    fixes = [service_fix(c.report, "Have its memory checked.", tools) for c in cards[:1]]
    yield from about(severe, "error", "The memory of {} loses data under load.", evidence, fixes)
    yield from about(mild, "warning", "The memory of {} has errors.", evidence, fixes)
