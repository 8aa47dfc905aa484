"""The arguments of a probe's call as an axis: each meets every kind of value, in pairs."""

import ast
import functools
import inspect
import itertools
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from devcheck.catalogue.pairwise import covering
from devcheck.catalogue.probe import Choices, Probe, Tensor, Variant
from devcheck.catalogue.torch_source import mentions
from devcheck.catalogue.variants import apply_variant, replaced
from devcheck.model.case import Domain
from devcheck.ops.call import op_named, parameters_of, parse_call
from devcheck.ops.parts import Dims
from devcheck.ops.tolerance import call_by_name

# Where not any number is valid.
_BY_NAME: Mapping[str, Sequence[Any]] = {
    "dim": (0, -1),
    "diagonal": (0, -2),
    "correction": (0, 2),
    "eps": (0.5,),
    "momentum": (0.0, 0.75),
}
_SEVERAL_DIMS = (0, [0, -1], None)
_NUMBERS = (0, -1.5, 2.5)
# Their values are names in torch.
_CONSTANTS = ("dtype", "memory_format")
_UNCHANGED = Variant("")


def combinations(probe: Probe, *, full: bool) -> Iterator[tuple[Variant, Probe]]:
    """The probe with other arguments. Of each variant, only the axis and the dtypes are set."""
    if probe.torch is None:
        return
    # A variant that bears a combination's name stands for it.
    taken = {variant.axis for variant in probe.variants}
    for choices in (each for each in probe.choices if full or not each.base.full):
        for chosen in _rows(probe, choices):
            axis = ",".join(each.axis for each in (choices.base, *chosen) if each.axis)
            if axis not in taken:
                taken.add(axis)
                varied = _changed(probe, choices.base, *chosen)
                yield Variant(axis, dtypes=choices.base.dtypes), varied


def _rows(probe: Probe, choices: Choices) -> Iterator[list[Variant]]:
    listed = {**_from_the_record(_changed(probe, choices.base)), **choices.values}
    # In the order of their names, so that a record's new order of parameters renames nothing.
    columns = [
        [_UNCHANGED, *(_as_variant(name, value) for value in values)]
        for name, values in sorted(listed.items())
        if values
    ]

    def picked(row: Sequence[int]) -> list[Variant]:
        return [column[place] for column, place in zip(columns, row, strict=True) if place]

    def is_valid(row: Sequence[int]) -> bool:
        changes = {k: v for each in (choices.base, *picked(row)) for k, v in each.changes.items()}
        return choices.valid is None or bool(call_by_name(choices.valid, changes))

    rows = itertools.product(*(range(len(column)) for column in columns))
    valid = tuple(filter(is_valid, rows) if choices.valid else rows)
    # With nothing changed, and no axis of its own, it is the probe's plain case.
    plain = () if choices.base.axis else ((0,) * len(columns),)
    return map(picked, covering(valid, 2 if choices.pairs else 1, plain))


def _from_the_record(probe: Probe) -> dict[str, Sequence[Any]]:
    if probe.op is None:
        return {}
    call, found = parse_call(probe.op), dict[str, Sequence[Any]]()
    for parameter in parameters_of(call.op).values():
        name = call.texts.get(parameter.name, parameter.name)
        usual = probe.arguments.get(name, parameter.default)
        if name in probe.inputs:
            found[name] = [None] * (parameter.default is None)
        elif name in probe.arguments or parameter.name not in call.texts:
            found[name] = [each for each in _kinds(parameter, usual) if each != usual]
    return found


def _kinds(parameter: inspect.Parameter, usual: Any) -> Sequence[Any]:
    if parameter.annotation == Dims:
        return _SEVERAL_DIMS
    if isinstance(usual, bool):
        return False, True
    # A number with no default is a size or a count.
    is_number = isinstance(parameter.default, int | float)
    return _BY_NAME.get(parameter.name, _NUMBERS if is_number else ())


def _as_variant(name: str, value: Any) -> Variant:
    return value if isinstance(value, Variant) else Variant(f"{name}={label(value)}", {name: value})


def label(value: Any) -> str:
    """A value as it stands in a case id, where a comma would end it."""
    if isinstance(value, Tensor | Domain):
        return "given"
    if isinstance(value, list | tuple):
        return "x".join(map(label, value)) or "empty"
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def _changed(probe: Probe, base: Variant, *chosen: Variant) -> Probe:
    """A name that neither the call nor its op has yet is passed to both as a keyword."""
    names = dict.fromkeys(name for each in (base, *chosen) for name in each.changes)
    # An operand that one of them drops stays absent, whatever shape another gives it.
    for variant in (base, *sorted(chosen, key=lambda each: None in each.changes.values())):
        kept = {"op": probe.op, "kernel": None, "workarounds": (), **variant.replace}
        probe = apply_variant(probe, replaced(variant, replace=kept))
    given = {**dict.fromkeys(names), **probe.arguments}
    arguments = {name: value for name, value in given.items() if name not in probe.inputs}
    torch, op = probe.torch or "", probe.op
    new = [name for name in names if not mentions(f"{torch} {op or ''}", name)]
    texts = {name: f"torch.{given[name]}" if name in _CONSTANTS else name for name in new}
    inputs = tuple(probe.inputs)
    return replaced(
        probe,
        arguments=arguments,
        torch=_with_keywords(torch, inputs, *texts.items()),
        op=op and _with_keywords(op, inputs, *((name, name) for name in _taken(op, new))),
        backward=[name for name in probe.backward if name in probe.inputs],
    )


def _taken(op: str, names: Sequence[str]) -> Sequence[str]:
    """The others say how torch is to work, and make no difference to the reference."""
    parameters = parameters_of(op_named(op.partition("(")[0]))
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return [name for name in names if takes_all or name in parameters]


@functools.cache
def _with_keywords(source: str, inputs: tuple[str, ...], *keywords: tuple[str, str]) -> str:
    """They go to the first call that ends and has an input, or else to the first of all."""
    if not keywords:
        return source
    tree = ast.parse(textwrap.dedent(source))
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    if not calls:
        raise ValueError(f"{source!r} has no call that could take {keywords[0][0]}")

    def rank(call: ast.Call) -> tuple[Any, ...]:
        operands = (
            getattr(call.func, "value", None),
            *call.args,
            *(k.value for k in call.keywords),
        )
        has_input = any(getattr(each, "id", None) in inputs for each in operands)
        return not has_input, call.end_lineno, call.end_col_offset

    min(calls, key=rank).keywords += [ast.keyword(k, ast.Name(v)) for k, v in keywords]
    return ast.unparse(tree)
