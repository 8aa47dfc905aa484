"""A probe into its checks, along the axes: dtype, layout, form, its variants and its arguments."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from devcheck.catalogue import frameworks, layouts
from devcheck.catalogue.brief import abridged
from devcheck.catalogue.check import CALL, Check
from devcheck.catalogue.choices import combinations
from devcheck.catalogue.probe import Probe, Tensor, Variant, Workaround
from devcheck.catalogue.torch_source import backward_body, stored_in
from devcheck.catalogue.variants import apply_variant, replaced
from devcheck.model.case import Domain, Operand
from devcheck.model.runtimes import FRAMEWORKS, RUNTIMES, Runtime
from devcheck.ops import dtypes
from devcheck.ops.call import OpCall, parse_call

# Repeating a slice would give these ties, or a singular matrix.
_NOT_EXPANDABLE = ("distinct", "ascending", "positive-definite")
_DESTINATIONS = ("transposed", "sliced", "cropped")
# The layouts that one layer hands to the next.
_TRAINED = ("transposed", "channels_last")
_HARD_VALUES = "values=wide"


class _Point(NamedTuple):
    """One position on the shared axes."""

    dtype: str
    # Which operand is not contiguous, and how.
    operand: str | None = None
    layout: str = layouts.CONTIGUOUS
    form: str | None = None


def expand(probe: Probe, runtime: Runtime, *, full: bool, seed: int) -> Iterator[Check]:
    if probe.full and not full:
        return
    if probe.brief and not full:
        if runtime != "torch":
            return
        probe = abridged(probe)
    if runtime in FRAMEWORKS and _in_python(runtime):
        yield from _in_a_framework(probe, runtime, full, seed)
        return
    for variant in (None, *_variants(probe, runtime)):
        has_kernel = probe.kernel or (variant is not None and variant.replace.get("kernel"))
        if not (has_kernel or _in_python(runtime)):
            continue
        varied = probe if variant is None else apply_variant(probe, variant)
        available = _dtypes(varied, runtime, full)
        if not available or (variant is not None and variant.full and not full):
            continue
        for point in dict.fromkeys(_points(varied, variant, runtime, available, full)):
            check = _check(varied, point, runtime, _case_id(probe, varied, variant, point), seed)
            cpu_only = point.dtype in probe.cpu_dtypes and point.dtype not in available
            yield dataclasses.replace(check, kinds=("cpu",)) if cpu_only else check
    if runtime == "torch":
        yield from _with_other_arguments(probe, full, seed)


def _with_other_arguments(probe: Probe, full: bool, seed: int) -> Iterator[Check]:
    for variant, varied in combinations(probe, full=full):
        forms = [None, "backward"] if full and varied.default_backward else [None]
        for point in (_Point(d, form=f) for d in variant.dtypes or probe.dtypes[:1] for f in forms):
            yield _check(varied, point, "torch", _case_id(probe, varied, variant, point), seed)


def _variants(probe: Probe, runtime: Runtime) -> Sequence[Variant]:
    if _in_python(runtime) or probe.kernel is None:
        return probe.variants
    return list({each.axis: each for each in (*probe.variants, *probe.kernel.variants)}.values())


def _in_python(runtime: Runtime) -> bool:
    return RUNTIMES[runtime].language == "python"


def _in_a_framework(probe: Probe, runtime: Runtime, full: bool, seed: int) -> Iterator[Check]:
    """The probe in the framework's own words, on contiguous operands."""
    if frameworks.translated(probe, runtime, full=full) is None:
        return
    variants = (v for v in probe.variants if frameworks.runs_variant(v, full=full, core=probe.core))
    for variant in (None, *variants):
        varied = probe if variant is None else apply_variant(probe, variant)
        if own := frameworks.translated(varied, runtime, full=full):
            for point in map(_Point, frameworks.dtypes_of(probe, variant, full=full)):
                yield _check(own, point, runtime, _case_id(probe, own, variant, point), seed)


def _dtypes(probe: Probe, runtime: Runtime, full: bool) -> Sequence[str]:
    """Empty where the probe has no program for this runtime."""
    kernel = probe.kernel
    if _in_python(runtime):
        return [*probe.dtypes, *(probe.full_dtypes if full else ())] if probe.torch else []
    if kernel is None or not kernel.exists_in(RUNTIMES[runtime].language):
        return []
    return [*kernel.dtypes, *(kernel.full_dtypes if full else ())]


def _points(
    probe: Probe, variant: Variant | None, runtime: Runtime, available: Sequence[str], full: bool
) -> Iterator[_Point]:
    """torch has hundreds of probes, so those outside the core cross fewer axes at each level."""
    if _in_python(runtime) and probe.measures:
        yield from map(_Point, (variant.dtypes or available[:1]) if variant else available)
        return
    lean = runtime == "torch" and not probe.core
    crossed = full and not lean
    if lean and variant is None:
        yield from _lean_points(probe, available)
        yield from _backward_points(probe, probe.default_backward, _TRAINED)
    elif lean and variant is not None:
        yield from _lean_variant_points(probe, variant, available[0])
    if runtime == "torch" and variant is None:
        yield from map(_Point, (*probe.rare_dtypes, *probe.cpu_dtypes))
    if lean and not full:
        return
    if variant is not None:
        yield from _variant_points(probe, variant, runtime, available, crossed)
        return
    yield from _base_points(probe, runtime, available, crossed)
    if full and runtime == "torch":
        yield from _backward_points(probe, available)


def _lean_points(probe: Probe, available: Sequence[str]) -> Iterator[_Point]:
    """The fewest cases that meet each dtype, and each operand and form in a few layouts."""
    dtype, first = available[0], next(iter(probe.inputs), None)
    yield _Point(dtype)
    hard = (each.dtypes or () for each in probe.variants if each.axis == _HARD_VALUES)
    # A sliced operand has an offset too, and bfloat16's hard values expand the first one.
    met_later = (first, "expanded") if "bfloat16" in next(hard, ()) else None
    for operand, layout in _strided_operands(probe, "torch"):
        if layout != "offset" and (operand, layout) != met_later:
            yield _Point(dtype, operand, layout)
    forms = [point for point in _form_points(probe, dtype) if point.layout in _DESTINATIONS]
    yield from forms or _form_points(probe, dtype)
    yield from map(_Point, available[1:])


def _lean_variant_points(probe: Probe, variant: Variant, default: str) -> Iterator[_Point]:
    dtype, *others = variant.dtypes or [default]
    meets_layouts = variant.strided or variant.axis == _HARD_VALUES
    strided = list(_strided_operands(probe, "torch")) if meets_layouts else []
    if variant.strided and strided:
        first_layouts = dict(reversed(strided))
        yield from (_Point(dtype, *each) for each in reversed(first_layouts.items()))
    else:
        yield _Point(dtype)
    if variant.axis != _HARD_VALUES or not strided:
        yield from map(_Point, others)
        return
    # This is also where the other dtypes meet a layout. float64's ordinary values are wide already.
    operand, layout = strided[0]
    for other in others:
        expanded = other == "bfloat16" and (operand, "expanded") in strided
        if other != "float64":
            yield _Point(other, operand, "expanded" if expanded else layout)


def _base_points(
    probe: Probe, runtime: Runtime, available: Sequence[str], crossed: bool
) -> Iterator[_Point]:
    """Each axis alone, and the first layout in every dtype. `crossed` has everything in each."""
    strided = list(_strided_operands(probe, runtime))
    for position, dtype in enumerate(available):
        yield _Point(dtype)
        for operand, layout in strided if crossed or position == 0 else strided[:1]:
            yield _Point(dtype, operand, layout)
        if runtime == "torch" and (crossed or position == 0):
            yield from _form_points(probe, dtype)


def _form_points(probe: Probe, dtype: str) -> Iterator[_Point]:
    first = next(iter(probe.inputs), "")
    if probe.inplace:
        yield _Point(dtype, form="inplace")
        for layout in _layouts(replaced(probe.inputs[first], written=True), dtype):
            yield _Point(dtype, first, layout, "inplace")
    if probe.out:
        yield _Point(dtype, form="out")
        yield from (_Point(dtype, "out", layout, "out") for layout in _destination_layouts(probe))


def _backward_points(
    probe: Probe, available: Sequence[str], strided: Sequence[str] = layouts.WITH_CROPPED
) -> Iterator[_Point]:
    first = next(iter(probe.inputs), "")
    for dtype in ("float32", *dtypes.HALVES):
        if probe.backward and dtype in available:
            yield _Point(dtype, form="backward")
            for layout in _layouts(probe.inputs[first], dtype) if dtype == "float32" else ():
                if layout in strided:
                    yield _Point(dtype, first, layout, "backward")


def _variant_points(
    probe: Probe, variant: Variant, runtime: Runtime, available: Sequence[str], crossed: bool
) -> Iterator[_Point]:
    if variant.dtypes is None:
        chosen = available if crossed else available[:1]
    elif runtime == "torch":
        chosen = variant.dtypes
    else:
        chosen = [dtype for dtype in variant.dtypes if dtype in available]
    strided = list(_strided_operands(probe, runtime))
    for position, dtype in enumerate(chosen):
        yield _Point(dtype)
        if position == 0 and (variant.strided or crossed):
            for operand, layout in strided if variant.strided else strided[:1]:
                yield _Point(dtype, operand, layout)


def _strided_operands(probe: Probe, runtime: Runtime) -> Iterator[tuple[str, str]]:
    outputs = probe.kernel.outputs if probe.kernel and runtime != "torch" else ()
    for name, tensor in probe.inputs.items():
        described = replaced(tensor, written=True) if name in outputs else tensor
        yield from ((name, layout) for layout in _layouts(described, probe.dtypes[0]))
    for name in outputs[:1]:
        if name not in probe.inputs:
            yield from ((name, layout) for layout in _destination_layouts(probe))


def _layouts(tensor: Tensor, dtype: str) -> list[str]:
    allowed = layouts.STRIDED if tensor.layouts is None else tensor.layouts
    if tensor.written or _domain(tensor, dtype).kind in _NOT_EXPANDABLE:
        allowed = [layout for layout in allowed if layout != "expanded"]
    return [layout for layout in allowed if layouts.fits(layout, tensor.shape)]


def _destination_layouts(probe: Probe) -> tuple[str, ...]:
    """An output's shape is not known yet; one that a layout does not fit is sliced instead."""
    matrices = any(len(tensor.shape) > 1 for tensor in probe.inputs.values())
    cropped = any("cropped" in (tensor.layouts or ()) for tensor in probe.inputs.values())
    return _DESTINATIONS if cropped else ("transposed", "sliced") if matrices else ("sliced",)


def _domain(tensor: Tensor, dtype: str) -> Domain:
    return tensor.values if isinstance(tensor.values, Domain) else tensor.values(dtype)


def _case_id(probe: Probe, varied: Probe, variant: Variant | None, point: _Point) -> str:
    """`probe:axis=value,...`, without the axes that are at their default."""
    axes = [] if point.dtype == probe.dtypes[0] else [f"dtype={point.dtype}"]
    if variant is not None:
        axes.append(variant.axis)
    if point.form:
        axes.append(f"form={point.form}")
    if point.operand is not None:
        first = point.operand == next(iter(varied.inputs), None)
        axes.append(f"{'layout' if first else f'layout.{point.operand}'}={point.layout}")
    return f"{probe.name}:{','.join(axes)}" if axes else probe.name


def _check(probe: Probe, point: _Point, runtime: Runtime, case_id: str, seed: int) -> Check:
    call = parse_call(probe.op) if probe.op else None
    around_call = _around_call(probe, point.form, call)
    probe = _in_form(probe, point)
    if call is not None and point.form == "backward":
        call = dataclasses.replace(call, leaves=tuple(probe.backward))
    kernel = None if _in_python(runtime) else probe.kernel
    outputs = kernel.outputs if kernel else ("out",) if point.form == "out" else ()

    def layout_of(name: str) -> str:
        return point.layout if name == point.operand else layouts.CONTIGUOUS

    operands = tuple(
        _operand(name, tensor, point.dtype, layout_of(name), name in outputs, kernel is not None)
        for name, tensor in probe.inputs.items()
    )
    reference, tolerance = probe.reference, probe.tolerance
    if call is not None and call.has_reference:
        reference, tolerance = reference or call.reference, tolerance or call.bounds
    elif probe.measures:
        reference = reference or (lambda: ())
    if kernel is not None:
        wgsl_tolerance = kernel.wgsl_tolerance if RUNTIMES[runtime].language == "wgsl" else None
        tolerance = wgsl_tolerance or kernel.tolerance or tolerance
    return Check(
        id=case_id,
        probe=probe.name,
        runtime=runtime,
        dtype=point.dtype,
        seed=seed,
        operands=operands,
        torch=None if kernel else probe.torch,
        kernel=kernel,
        reference=(kernel and kernel.reference) or reference,
        tolerance=tolerance,
        arguments=probe.arguments,
        returns=() if kernel and kernel.reference else probe.returns,
        destinations={name: layout_of(name) for name in outputs if name not in probe.inputs},
        workarounds=probe.workarounds,
        batched=probe.batched,
        kinds=() if kernel else probe.kinds,
        call=call,
        around_call=around_call,
        needs=() if kernel else probe.needs,
        measures={} if kernel else probe.measures,
        devices=1 if kernel else probe.devices,
    )


def _around_call(probe: Probe, form: str | None, call: OpCall | None) -> str:
    body = CALL
    if call is not None and call.outputs is not None:
        body = f"outputs = {CALL}\n{', '.join(f'outputs[{n}]' for n in call.outputs)}"
    if "dtype" in probe.arguments:
        # An op's fallbacks know nothing of a dtype to convert to.
        first = next(iter(probe.inputs))
        body = f"{first} = {first}.to(torch.{probe.arguments['dtype']})\n{body}"
    if form == "backward":
        return backward_body(body, probe.backward)
    return _out_of_place(probe, form, body) if form else body


def _in_form(probe: Probe, point: _Point) -> Probe:
    form, dtype = point.form, point.dtype
    if form is None or probe.torch is None:
        return probe
    changes: dict[str, Any] = {"workarounds": (), "batched": ()}
    if form != "backward":
        way = _out_of_place(probe, form, probe.torch)
        changes["workarounds"] = [Workaround("out of place", way)]
    inputs: Mapping[str, Tensor] = probe.inputs
    if form == "inplace":
        first = next(iter(inputs))
        changes["inputs"] = {**inputs, first: replaced(inputs[first], written=True)}
        changes["torch"] = f"{probe.inplace}\n{first}"
        changes["returns"] = (inputs[first].dtype or dtype,)
    elif form == "out":
        changes["torch"] = f"{probe.out}\nout"
    else:
        body = backward_body(probe.torch, probe.backward)
        changes |= {"torch": body, "reference": None, "tolerance": None, "returns": ()}
    return replaced(probe, **changes)


def _out_of_place(probe: Probe, form: str, body: str) -> str:
    if form == "out":
        return stored_in("out", body)
    first = next(iter(probe.inputs))
    return stored_in(first, body, is_read=first in probe.backward)


def _operand(
    name: str, tensor: Tensor, case_dtype: str, layout: str, is_output: bool, in_kernel: bool
) -> Operand:
    dtype = dtypes.real_part(case_dtype) if tensor.dtype == "real" else tensor.dtype or case_dtype
    domain = _domain(tensor, dtype)
    if in_kernel and tensor.dtype in ("bool", "int64"):
        # Masks and indices are 32-bit words in a kernel: WGSL can store neither type as it is.
        if dtype == "bool" and domain.kind != "values":
            domain = Domain("whole", 0, 1)
        dtype = "int32"
    strides, offset = layouts.lay_out(layout, tensor.shape)
    return Operand(
        name,
        dtype,
        tensor.shape,
        strides,
        domain,
        offset,
        written=tensor.written or is_output,
        on_host=tensor.on_host and not in_kernel,
    )
