"""Write a first policy that a good scan meets, for its owner to loosen or tighten."""

from collections.abc import Iterator

from devcheck.gate.options import GateOptions
from devcheck.gate.policy import POLICY_VERSION, Policy, Requirement
from devcheck.gate.verdict import judge
from devcheck.model.device import Device
from devcheck.model.dtypes import DTYPES
from devcheck.model.errors import BadInputError
from devcheck.model.report import Report
from devcheck.model.runtimes import BUNDLED
from devcheck.model.selector import parse_selector
from devcheck.model.versions import parse_range, release_of

_HEAD = f"""\
# A devcheck policy, written from a scan that passed. Each limit is what that machine has:
# loosen it to what your program needs. Use it with: devcheck scan --policy FILE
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


def starter_policy(report: Report) -> str:
    """It requires the GPUs of the first stack that has any, or else that stack's CPU."""
    verdict = judge(report, GateOptions())
    if report.kind != "scan" or not verdict.passed:
        cause = verdict.reasons[0] if report.kind == "scan" else f"it is a saved {report.kind}"
        raise BadInputError(f"a policy needs a scan that passes, and this does not: {cause}")
    working = [device for device in report.devices if _meets(report, device)]
    if not working:
        raise BadInputError("a policy needs a device that passed every core probe: this has none")
    best = min(working, key=lambda d: (d.software, d.integrated, d.runtime != "torch"))
    alike = [d for d in working if _class_of(d) == _class_of(best)]
    return _HEAD + "".join(f"{line}\n" for line in _entry(report, alike)) + _TAIL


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
    # Those of the core, so that a --quick scan can meet it too.
    tested = {r.dtype for r in report.results if r.device == first.id and report.is_core(r, first)}
    dtypes = [t for t in DTYPES if t in tested and all(_meets(report, d, t) for d in devices)]
    yield f"    dtypes: [{', '.join(dtypes)}]"


def _hardware_limits(report: Report, devices: list[Device]) -> Iterator[str]:
    yield f"    count: {len({device.hardware or device.id for device in devices})}"
    if gibibytes := min(device.memory_bytes or 0 for device in devices) // 2**30:
        yield f"    memory: {gibibytes} GiB"
    capabilities = [device.capability for device in devices]
    targets = {(capability or "").partition(":")[0] for capability in capabilities}
    if lowest := _at_least(capabilities, parts=2):
        yield f"    capability: {lowest}"
    elif len(targets) == 1 and (target := parse_range(targets.pop(), gfx=True)):
        yield f"    capability: {target}"
    if driver := _at_least([report.driver_of(device) for device in devices], parts=1):
        yield f"    driver: {driver}"


def _at_least(versions: list[str | None], *, parts: int) -> str | None:
    releases = [release for version in versions if (release := release_of(version or ""))]
    if len(releases) < len(versions):
        return None
    lowest = min([int(part) for part in release.split(".")[:parts]] for release in releases)
    return f'">={".".join(map(str, lowest))}"'
