"""Write a first policy that a good scan meets, for its owner to loosen or tighten."""

import json
from collections.abc import Iterator
from decimal import ROUND_DOWN, ROUND_UP, Context

from devcheck.gate import conditions
from devcheck.gate.options import GateOptions
from devcheck.gate.policy import ACROSS_NODES, MEASUREMENTS, POLICY_VERSION, Policy, Requirement
from devcheck.gate.verdict import judge
from devcheck.model.device import Device
from devcheck.model.dtypes import DTYPES
from devcheck.model.errors import BadInputError
from devcheck.model.measurement import UNITS, Measurement, figure
from devcheck.model.report import Report
from devcheck.model.runtimes import BUNDLED, FRAMEWORKS
from devcheck.model.selector import parse_selector
from devcheck.model.versions import parse_range, release_of

_HEAD = f"""\
# A devcheck policy, written from one machine's scan. Each limit is what that machine has, less a
# margin where it varies: loosen it to what your program needs. Use: devcheck scan --policy FILE
schema_version: {POLICY_VERSION}

devices:
"""
_TAIL = """\

# probes: [layer_norm, grid_sample]  # every case must pass; `unsupported` fails too

# waivers:
#   - probe: matmul
#     dtype: int64
#     reason: We never multiply integer matrices.
#     expires: YYYY-MM-DD
"""
# What may be left of a figure on a healthy machine. A warm card loses an eighth of its speed, and
# cards of one model differ. Copies depend on the host, and on which of its sockets we ran.
_FREE_MEMORY, _OWN_SPEED, _SHARED_SPEED = 0.8, 2 / 3, 0.3
# A launch is the processor's work, and whatever else runs there takes its share. Work on all of its
# cores suffers most, since each waits for the slowest: a busy CI runner loses nine tenths.
_LAUNCH, _PROCESSOR = 0.1, 0.02
# A processor's half types are a hundred times faster or slower by its model, which is left open.
_OF_A_PROCESSOR = ("matmul.float32", "memory_bandwidth")


def starter_policy(report: Report) -> str:
    """It requires the GPUs of the first stack that has any, or else that stack's CPU."""
    verdict = judge(report, GateOptions())
    if report.kind != "scan" or not verdict.passed:
        cause = verdict.reasons[0] if report.kind == "scan" else f"it is a saved {report.kind}"
        raise BadInputError(f"a policy needs a scan that passes, and this does not: {cause}")
    working = [device for device in report.devices if _meets(report, device)]
    if not working:
        raise BadInputError("a policy needs a device that passed every core probe: this has none")
    best = min(
        working,
        key=lambda d: (d.software, d.integrated, d.runtime != "torch", d.runtime not in FRAMEWORKS),
    )
    alike = [d for d in working if _class_of(d) == _class_of(best)]
    lines = [*_entry(report, alike), *_libraries(report)]
    return _HEAD + "".join(f"{line}\n" for line in lines) + _TAIL


def _libraries(report: Report) -> Iterator[str]:
    """Those that the scan required are required. Each import makes a quick scan slower."""
    names = [*report.scope.libraries, *(each.name for each in report.libraries)]
    verdict = judge(report, GateOptions(policy=Policy(libraries=tuple(names))))
    met = [each.requirement.removeprefix("library ") for each in verdict.requirements if each.met]
    working = [each for each in report.libraries if each.is_among(met)]
    required = [each.name for each in working if each.is_among(report.scope.libraries)]
    if working:
        yield ""
    if required:
        yield f"libraries: {json.dumps(required)}"
    if others := [each.name for each in working if each.name not in required]:
        yield f"# libraries: {json.dumps([*required, *others])}  # all that work here"


def _class_of(device: Device) -> tuple[object, ...]:
    return device.runtime, device.kind, device.software, device.integrated


def _meets(report: Report, device: Device, *dtypes: str) -> bool:
    requirement = Requirement(parse_selector(device.id), dtypes=dtypes)
    verdict = judge(report, GateOptions(policy=Policy(devices=(requirement,))))
    return device.id in verdict.requirements[0].devices


def _entry(report: Report, devices: list[Device]) -> Iterator[str]:
    first = devices[0]
    # A kind such as vulkan would be met by a software device too.
    by_kind = first.software or first.runtime not in BUNDLED
    kind = first.kind if by_kind else "gpu"
    yield f"  - kind: {kind if kind == first.runtime else f'{first.runtime}:{kind}'}"
    if not first.software:
        yield from _hardware_limits(report, devices)
    stack = report.stack(first.runtime)
    if first.runtime == "torch" and stack and (torch := _at_least([stack.version], parts=2)):
        yield f"    torch: {torch}"
    if cuda := _at_least([conditions.cuda_of(device, report)[0] for device in devices], parts=2):
        yield f"    cuda: {cuda}"
    # Those of the core, so that a --quick scan can meet it too.
    tested = {r.dtype for r in report.results if r.device == first.id and report.is_core(r, first)}
    dtypes = [t for t in DTYPES if t in tested and all(_meets(report, d, t) for d in devices)]
    yield f"    dtypes: [{', '.join(dtypes)}]"
    if limits := list(_measurement_limits(report, devices)):
        yield "    measurements:"
        yield from limits


def _hardware_limits(report: Report, devices: list[Device]) -> Iterator[str]:
    yield f"    count: {len({device.hardware or device.id for device in devices})}"
    models = list(dict.fromkeys(device.model for device in devices))
    if all(map(conditions.model_words, models)):
        yield f"    model: {json.dumps(models if len(models) > 1 else models[0])}"
    if gibibytes := min(device.memory_bytes or 0 for device in devices) // 2**30:
        yield f"    memory: {gibibytes} GiB"
    if all(_is_left_alone(report, device) for device in devices):
        free = min(conditions.free_bytes(device, report) or 0 for device in devices)
        if gibibytes := int(free * _FREE_MEMORY / 2**30):
            yield f"    free_memory: {gibibytes} GiB"
        yield "    idle: true"
    capabilities = [device.capability for device in devices]
    targets = {(capability or "").partition(":")[0] for capability in capabilities}
    if lowest := _at_least(capabilities, parts=2):
        yield f"    capability: {lowest}"
    elif len(targets) == 1 and (target := parse_range(targets.pop(), gfx=True)):
        yield f"    capability: {target}"
    if driver := _at_least([report.driver_of(device) for device in devices], parts=1):
        yield f"    driver: {driver}"


def _is_left_alone(report: Report, device: Device) -> bool:
    """What is free on a desktop's card changes with every window."""
    counters = conditions.counters_before(device, report)
    is_own = counters is not None and not (counters.drives_display or device.integrated)
    return is_own and not conditions.why_not_idle(device, report)


def _measurement_limits(report: Report, devices: list[Device]) -> Iterator[str]:
    """Those that any scan takes, and that each device gave with no neighbour."""
    measured = [conditions.measurements_of(device, report) for device in devices]
    for name in measured[0]:
        if name == ACROSS_NODES or not all(name in each for each in measured):
            continue
        found = [measurement for each in measured for measurement in each[name]]
        worst = min(found, key=lambda each: each.share_of(found[0].value))
        margin = _margin(worst, devices[0])
        if margin is None or any(m.contended or not 1e-9 < m.value < 1e9 for m in found):
            continue
        ceiling = worst.lower_is_better
        two_digits = Context(prec=2, rounding=ROUND_UP if ceiling else ROUND_DOWN)
        limit = two_digits.create_decimal(worst.value / margin if ceiling else worst.value * margin)
        yield f"      {name}: {limit:f} {worst.unit}  # measured {figure(worst.value, worst.unit)}"


def _margin(measurement: Measurement, device: Device) -> float | None:
    if measurement.name not in MEASUREMENTS or measurement.unit != UNITS[measurement.family]:
        return None
    if device.software:
        return _PROCESSOR if measurement.name in _OF_A_PROCESSOR else None
    if measurement.lower_is_better:
        return _LAUNCH
    # Where no counter shows a neighbour, one may come and go unseen.
    steady = measurement.is_own_speed and measurement.contended is not None
    return _OWN_SPEED if steady and not device.integrated else _SHARED_SPEED


def _at_least(versions: list[str | None], *, parts: int) -> str | None:
    releases = [release for version in versions if (release := release_of(version or ""))]
    if len(releases) < len(versions):
        return None
    lowest = min([int(part) for part in release.split(".")[:parts]] for release in releases)
    return f'">={".".join(map(str, lowest))}"'
