"""Rules about the numbers of a program that ran under `devcheck run --check`."""

from collections.abc import Iterator

from devcheck.model.checked import Fault, FaultKind
from devcheck.model.finding import Fix, Severity
from devcheck.model.location import modules_of
from devcheck.model.report import Report
from devcheck.model.words import listed, some
from devcheck.rules.known_bugs import evidence_of, fixes_of
from devcheck.rules.rule import Observation, rule
from devcheck.rules.symptoms.fallbacks import advice
from devcheck.rules.tables import known_bugs

_MOST_FIXES = 2


@rule("wrong-on-real-values", "backend-bug")
def wrong_on_real_values(report: Report) -> Iterator[Observation]:
    """An op gave a wrong result on a program's own values.

    The reference is independent of the device, and the bound allows for TF32 where torch's settings
    did. A scan can miss such a fault, since it makes up its inputs.
    """
    for fault in _faults(report, "wrong"):
        gives = fault.gives or "wrong values"
        message = f"{_subject(fault)} on {fault.device} {_gives(fault)} {gives}{_where(fault)}."
        fixes = _tried(fault)
        bug = known_bugs().get(fault.known_bug or "")
        if bug:
            message = f"{message} It is a known bug: {bug.summary}."
            verified = [fix for fix in fixes if fix.verified]
            yield _observed(fault, "warning", message, fixes_of(bug, verified), evidence_of(bug))
        else:
            scan = Fix("Look for more faults of this device.", ["devcheck scan --full"])
            yield _observed(fault, "error", message, fixes or [scan])


@rule("numeric-overflow", "numeric-overflow")
def numeric_overflow(report: Report) -> Iterator[Observation]:
    """A result was too large for its dtype, or an epsilon too small, and it spoilt the results.

    The device computed correctly. float16 ends at 65,504; bfloat16 has float32's range. Overflows
    that a mask, a clamp or a loss scaler deals with are not reported.
    """
    for fault in _faults(report, "overflow"):
        dtype = listed(fault.dtypes)
        message = f"{_subject(fault)} overflows {dtype}{_where(fault)}. The device is not at fault."
        scale = (
            "Scale the loss down, as GradScaler does."
            if fault.backward
            else "Scale its inputs down."
        )
        yield _observed(fault, "error", message, _tried(fault) or [Fix(scale)])
    for fault in _faults(report, "underflow"):
        message = (
            f"{_subject(fault)} gives {fault.gives}{_where(fault)}: float16 is too narrow for its "
            "epsilon. The device is not at fault."
        )
        fix = Fix("Compute it in float32, as autocast does, or use an epsilon of 1e-4 or more.")
        yield _observed(fault, "error", message, [fix])


@rule("program-makes-nan", "not-portability")
def program_makes_nan(report: Report) -> Iterator[Observation]:
    """The program asked for something undefined, such as log(-1) or 0/0, and kept the result.

    Any device would do the same. One that `where` or `nan_to_num` discards is not reported.
    """
    for fault in _faults(report, "undefined"):
        message = (
            f"{_subject(fault)} gives {fault.gives}{_where(fault)}, as it would on any device: "
            "the fault lies in its inputs."
        )
        fix = Fix("Keep its inputs where it is defined, with a clamp, an epsilon or a mask.")
        yield _observed(fault, "warning", message, [fix])


@rule("nan-of-unknown-cause", "not-portability")
def nan_of_unknown_cause(report: Report) -> Iterator[Observation]:
    """An op that could not be judged made a NaN or an infinity, which reached the results.

    It may be a wrong kernel, a dtype that is too narrow or the program's own doing.
    """
    for fault in _faults(report, "unjudged"):
        message = f"{_subject(fault)} on {fault.device} is the first to give {fault.gives}"
        fix = Fix("Run that call on the CPU, and then in float32, to see which of them helps.")
        yield _observed(fault, "warning", f"{message}{_where(fault)}.", [fix])


@rule("nothing-judged", "not-portability")
def nothing_judged(report: Report) -> Iterator[Observation]:
    """No call was compared with a reference, so the check says nothing of the program."""
    if report.checked and not report.checked.calls:
        fix = Fix("Check a command that runs torch's ops, uncompiled, in a Python on this machine.")
        message = "No call was judged, so nothing is known of the program's numbers."
        yield Observation("error", message, [], [fix], runtimes=["torch"])


RULES = (
    wrong_on_real_values,
    numeric_overflow,
    program_makes_nan,
    nan_of_unknown_cause,
    nothing_judged,
)


def _faults(report: Report, kind: FaultKind) -> list[Fault]:
    return [each for each in report.checked.faults if each.kind == kind] if report.checked else []


def _subject(fault: Fault) -> str:
    is_plain = not fault.backward or "backward" in fault.ops[0]
    return some(fault.ops, 4) + ("" if is_plain else ", in the backward pass,")


def _gives(fault: Fault) -> str:
    return "give" if len(fault.ops) > 1 else "gives"


def _where(fault: Fault) -> str:
    modules = modules_of(fault.locations)
    return f" in module {some(modules, 1)}" if modules else ""


def _tried(fault: Fault) -> list[Fix]:
    return [
        Fix(f"{advice(each)}. {each.detail}", code=each.code, verified=each.verified)
        for each in fault.fallbacks[:_MOST_FIXES]
    ]


def _observed(
    fault: Fault, severity: Severity, message: str, fixes: list[Fix], more: list[str] | None = None
) -> Observation:
    return Observation(
        severity,
        message,
        [*fault.statistics, *(more or ())],
        fixes,
        runtimes=["torch"],
        devices=[fault.device],
        locations=fault.locations,
        known_bug=fault.known_bug,
    )
