"""Which axis matters: what the failing cases of a probe share, and the passing ones lack."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from devcheck.model.result import Result, case_axes
from devcheck.model.words import listed

_LAYOUTS = {"offset": "at an offset", "channels_last": "channels-last"}
_FORMS = {"inplace": "in place", "out": "with out=", "backward": "in the backward pass"}


@dataclass(frozen=True)
class Trigger:
    """Each field is empty where its axis makes no difference."""

    dtypes: tuple[str, ...] = ()
    # Other axes, each with the values that fail. All operands' layouts count as one axis.
    needs: tuple[tuple[str, tuple[str, ...]], ...] = ()
    # The operands whose layout matters; "" is the first.
    operands: tuple[str, ...] = ()
    every_dtype: bool = False

    def involves(self, axis: str) -> bool:
        return axis in dict(self.needs)

    def covers(self, result: Result) -> bool:
        """Whether a case of another probe, or a traced call, may meet it."""
        axes = _axes(result)
        is_backward = result.probe.endswith("_backward") or axes.get("form") == "backward"

        def meets(axis: str, values: Sequence[str]) -> bool:
            if axis == "form" and values == ("backward",):
                return is_backward
            # Of a traced call, the id shows only whether it is strided, which an offset is not.
            is_unknown = bool(result.sites) and (axis != "layout" or "offset" in values)
            return axis in axes or is_unknown

        in_dtype = not self.dtypes or result.dtype in self.dtypes
        return in_dtype and all(meets(axis, values) for axis, values in self.needs)

    def on_any_operand(self) -> "Trigger":
        """What it may share with the triggers of other ops, whose operands have other names."""
        return replace(self, operands=("", "another"))

    def __str__(self) -> str:
        conditions = [self._condition(axis, values) for axis, values in self.needs]
        conditions += [f"in {_either(self.dtypes)}"] if self.dtypes else []
        if not conditions:
            return ""
        return f"only {', '.join(conditions)}" + (", in every dtype" if self.every_dtype else "")

    def _condition(self, axis: str, values: Sequence[str]) -> str:
        if axis == "form":
            return _either([_FORMS.get(value, value) for value in values])
        if axis != "layout":
            return f"with {axis}={_either(values)}"
        several = {"transposed", "sliced"} <= set(values)
        how = "not contiguous" if several else _either([_LAYOUTS.get(v, v) for v in values])
        if self.operands == ("",):
            return f"when {how}"
        return f"when {'an operand' if '' in self.operands else _either(self.operands)} is {how}"


def find_trigger(failing: Sequence[Result], passing: Sequence[Result]) -> Trigger:
    if not passing:
        return Trigger()
    bad, good = [_axes(each) for each in failing], [_axes(each) for each in passing]
    needs = []
    for axis in (axis for axis in bad[0] if all(axis in each for each in bad)):
        values = tuple(dict.fromkeys(each[axis] for each in bad))
        if any(each.get(axis) not in values for each in good):
            needs.append((axis, values))
    # Some dtypes meet their hard values only in a layout. A contiguous copy tells the two apart.
    if "values" in dict(needs) and _fixed_by("contiguous", failing) is False:
        needs = [need for need in needs if need[0] != "layout"]
    dtypes = tuple(dict.fromkeys(each.dtype for each in failing))
    # A dtype is to blame only if the very same case passes in another, or once it is converted.
    failed = {_but_for_dtype(each) for each in failing}
    by_dtype = any(r.dtype not in dtypes and _but_for_dtype(r) in failed for r in passing)
    by_dtype |= set(dtypes) <= {"float16", "bfloat16"} and bool(_fixed_by("float32", failing))
    operands = (
        axis.partition(".")[2]
        for each in failing
        for axis in case_axes(each.case)
        if axis.startswith("layout")
    )
    return Trigger(
        dtypes=dtypes if by_dtype else (),
        needs=tuple(needs),
        operands=tuple(dict.fromkeys(operands)) if "layout" in dict(needs) else (),
        every_dtype=len(dtypes) > 1 and not by_dtype,
    )


def _fixed_by(fallback: str, failing: Sequence[Result]) -> bool | None:
    """Whether it fixed any case. None where it was not tried."""
    tried = [each.verified for r in failing for each in r.fallbacks if each.name == fallback]
    return any(tried) if tried else None


def _axes(result: Result) -> dict[str, str]:
    pairs = case_axes(result.case).items()
    return {axis.partition(".")[0]: value for axis, value in pairs if axis != "dtype"}


def _but_for_dtype(result: Result) -> frozenset[tuple[str, str]]:
    return frozenset(pair for pair in case_axes(result.case).items() if pair[0] != "dtype")


def _either(words: Sequence[str]) -> str:
    return listed(words, "or")
