"""A probe's torch statements as a module of their own, which is what runs and what users see."""

import functools
import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from devcheck.model.case import Program

_IMPORTS = {"math": "import math", "torch": "import torch", "F": "import torch.nn.functional as F"}
_LEADING_FUNCTION = re.compile(r"def \w+_(?:fallback|op)\(.*\n(?: .*\n)+")


def split_body(body: str) -> tuple[list[str], str]:
    """The statements, and the expression on the last line."""
    *statements, result = textwrap.dedent(body).strip().splitlines()
    return statements, result


def torch_program(
    body: str, operands: Sequence[str], arguments: Mapping[str, Any], imports: tuple[str, ...] = ()
) -> Program:
    defaults = tuple((name, literal(value)) for name, value in arguments.items())
    return _program(body, tuple(operands), defaults, imports)


def literal(value: Any) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    return repr(value)


def backward_body(body: str, inputs: Sequence[str]) -> str:
    statements, result = split_body(body)
    return "\n".join(
        [
            *(f"{name} = {name}.detach().requires_grad_()" for name in inputs),
            f"leaves = [{', '.join(inputs)}]",
            *statements,
            f"result = {result}",
            "result = result[0] if isinstance(result, tuple) else result",
            # The same as `output_weights`.
            "weights = (torch.arange(result.numel()) * 7 % 11 - 5).reshape(result.shape) / 8",
            "torch.autograd.grad(result, leaves, weights.to(result))",
        ]
    )


def stored_in(destination: str, body: str, *, is_read: bool = False) -> str:
    """Statements that copy the result there. Autograd needs what they read to stay as it was."""
    statements, result = split_body(body)
    target = f"{destination}_destination" if is_read else destination
    before = [f"{target}, {destination} = {destination}, {destination}.clone()"] * is_read
    return "\n".join([*before, *statements, f"{target}.copy_({result})"])


def mentions(text: str, name: str) -> bool:
    return name in text and re.search(rf"(?<![\w.]){name}\b", text) is not None


@functools.lru_cache(maxsize=4096)
def _program(
    body: str,
    operands: tuple[str, ...],
    defaults: tuple[tuple[str, str], ...],
    more: tuple[str, ...],
) -> Program:
    imports = "\n".join([*(line for name, line in _IMPORTS.items() if mentions(body, name)), *more])
    # An op's function stands above `run`, ready to be copied.
    helper = match[0] if (match := _LEADING_FUNCTION.match(body)) else ""
    body = body.removeprefix(helper)
    statements, result = split_body(body)
    parameters = [
        *operands,
        *(["device"] if mentions(body, "device") else []),
        *(f"{name}={value}" for name, value in defaults if mentions(body, name)),
    ]
    lines = textwrap.indent("\n".join([*statements, f"return {result}"]), "    ")
    function = f"def run({', '.join(parameters)}):\n{lines}\n"
    return Program("python", "\n\n\n".join(filter(None, [imports, helper.strip(), function])))
