"""A signature as operands and the text of a call. Only names and literals that were validated."""

import keyword
from dataclasses import dataclass, field
from typing import Any

from devcheck.catalogue.torch_source import literal
from devcheck.model.case import Operand
from devcheck.model.workload import Argument, Constant, Number, Place, Signature, Tensor
from devcheck.ops.call import GRADIENT
from devcheck.ops.domains import uniform
from devcheck.workload.replay.values import domain_of
from devcheck.workload.tensors import base_name, is_on_host, items_of, words

# Names that the generated code, a fallback or a reference uses for itself.
_TAKEN = words("""
    torch F math device dtype result drawn leaves weights run abs all complex float len list max min
    range set sorted sum tuple zip
""")
_FROM_HOST = words("_to_copy copy")


@dataclass
class Call:
    signature: Signature
    operands: list[Operand] = field(default_factory=list)
    # By the schema's names: each argument as source text, and the operands that it is made of.
    texts: dict[str, str] = field(default_factory=dict)
    names: dict[str, list[str]] = field(default_factory=dict)

    @property
    def op(self) -> str:
        return base_name(self.signature.op)

    @property
    def expression(self) -> str:
        name, _, overload = self.signature.op.partition(".")
        written = (
            f"{argument.name}={self.texts[argument.name]}"
            if argument.keyword
            else self.texts[argument.name]
            for argument in self.signature.arguments
        )
        function = f"torch.ops.aten.{name}.{overload or 'default'}"
        if keyword.iskeyword(overload):
            function = f'getattr(torch.ops.aten.{name}, "{overload}")'
        return f"{function}({', '.join(written)})"


def build_call(signature: Signature) -> Call:
    call = Call(signature)
    for argument in signature.arguments:
        call.names[argument.name] = []
        texts = [
            _text(call, argument, position, item)
            for position, item in enumerate(items_of(argument.value))
        ]
        is_list = isinstance(argument.value, tuple)
        call.texts[argument.name] = f"[{', '.join(texts)}]" if is_list else texts[0]
    if signature.gradient:
        given = (signature.outputs or ())[0]
        layout = given.dtype, given.shape, given.strides
        call.operands.append(Operand(GRADIENT, *layout, uniform(-1, 1), given.offset))
    return call


def _text(call: Call, argument: Argument, position: int, item: Any) -> str:
    if isinstance(item, Tensor):
        operand = _operand(call, argument, position, item)
        call.operands.append(operand)
        call.names[argument.name].append(operand.name)
        return operand.name
    if isinstance(item, Place):
        return '"cpu"' if item.device == "cpu" != call.signature.device else "device"
    if isinstance(item, Constant):
        # Named after an operand, it follows when a reference or a fallback converts that.
        alike = (o for o in call.operands if o.dtype == item.name and "float" in item.name)
        return next((f"{operand.name}.dtype" for operand in alike), f"torch.{item.name}")
    if isinstance(item, Number):
        value = item.value
        return f'complex("{value}")' if isinstance(value, complex) else literal(value)
    return literal(item)


def _operand(call: Call, argument: Argument, position: int, tensor: Tensor) -> Operand:
    name = "x" if argument.name == "self" else argument.name
    if isinstance(argument.value, tuple):
        name += str(position)
    if name.startswith("_"):
        name = f"x{name}"
    taken = {*_TAKEN, *(operand.name for operand in call.operands)}
    taken |= {GRADIENT} if call.signature.gradient else set()
    while name in taken or keyword.iskeyword(name):
        name += "_"
    return Operand(
        name,
        tensor.dtype,
        tensor.shape,
        tensor.strides,
        domain_of(call.signature, argument.name, position, tensor),
        tensor.offset,
        written=argument.written,
        on_host=_is_on_host(call, argument, tensor),
    )


def _is_on_host(call: Call, argument: Argument, tensor: Tensor) -> bool:
    """torch lets a host tensor meet a device's only in a copy, as a scalar or as an index."""
    if argument.name == "lengths":
        return True
    if not is_on_host(tensor, call.signature):
        return False
    is_scalar = isinstance(argument.value, Tensor) and not (tensor.shape or argument.written)
    is_index = argument.name == "indices" and "index" in call.op
    return call.op in _FROM_HOST or is_scalar or is_index
