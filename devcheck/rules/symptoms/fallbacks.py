"""The fallbacks that were seen to work, as fixes."""

from collections import Counter
from collections.abc import Sequence

from devcheck.model.finding import Fix
from devcheck.model.result import Fallback, Result

_ADVICE = {
    "contiguous": "Make the operands contiguous first",
    "clone": "Copy the operands first",
    "chunks": "Run it in chunks",
    "cpu": "Run it on the CPU",
    "two axes": "Spread the workgroups over two axes of the launch",
    "clamp first": "Clamp the argument first",
    "without fma": "Multiply and add without fma",
    "share the turns among a workgroup": "Share the loop's turns among a workgroup",
}


def verified_fixes(failing: Sequence[Result], most: int, *, named: bool = False) -> list[Fix]:
    """Those that fix the most cases, and among those the best first."""
    tried = [result for result in failing if result.fallbacks]
    worked = [(result, each) for result in tried for each in result.fallbacks if each.verified]
    fixed = Counter(fallback.name for _, fallback in worked)
    fixes = []
    for name, number in fixed.most_common(most):
        result, fallback = next(pair for pair in worked if pair[1].name == name)
        lead = f"{result.probe}: " if named else ""
        reach = (
            "" if number == len(tried) else f" It fixes {number} of the {len(tried)} cases tried."
        )
        summary = f"{lead}{advice(fallback)}{_cost(fallback)}.{reach}"
        # A whole shader is too long for a first screen; the result has it.
        is_python = result.replay is None or result.replay.program.language == "python"
        code = fallback.snippet or (fallback.code if is_python else "")
        if fallback.variables:
            fixes.append(Fix(summary, variables=dict(fallback.variables), verified=True))
        else:
            fixes.append(Fix(summary, code=code, verified=True))
    return fixes


def advice(fallback: Fallback) -> str:
    if (
        fallback.name.startswith(("float", "bfloat", "int", "complex"))
        and fallback.name[-1].isdigit()
    ):
        return f"Compute it in {fallback.name}"
    return _ADVICE.get(fallback.name, f"Use {fallback.name}")


def _cost(fallback: Fallback) -> str:
    costs = []
    if fallback.slowdown is not None:
        costs.append(f"{fallback.slowdown:g}x the time")
    elif fallback.seconds is not None:
        costs.append(f"{fallback.seconds * 1000:.2g} ms on the probe's input")
    if fallback.precision:
        costs.append(f"only {fallback.precision}'s precision")
    return f" ({'; '.join(costs)})" if costs else ""
