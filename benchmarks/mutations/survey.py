"""The ops of a default scan, each with one sample call that shows how the op is used."""

import contextlib
from dataclasses import dataclass, field

import torch
from torch.overrides import TorchFunctionMode

from benchmarks.mutations.plant import Call, op_name
from devcheck.catalogue.expand import expand
from devcheck.catalogue.load import load_probes
from devcheck.catalogue.prepare import prepare
from devcheck.ops.dtypes import pack

# What probes call on the way to their op.
_PLUMBING = {"get", "len", "dim", "chunk", "detach", "requires_grad", "tensor", "element_size"}


@dataclass
class Op:
    name: str
    sample: Call
    # The probes that are about it, and every op that those call.
    probes: list[str] = field(default_factory=list)
    neighbours: set[str] = field(default_factory=set)


class _Recorder(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.calls.append(Call(function, args, kwargs or {}))
        return function(*args, **(kwargs or {}))


def survey(with_sources=False):
    """Sources are the ops that take no tensor. Most faults are triggered by an operand."""
    ops = {}
    for probe in load_probes():
        if probe.kinds and "cpu" not in probe.kinds:
            continue
        by_text = {}
        for check in expand(probe, "torch", full=False, seed=0):
            by_text.setdefault(check.torch, check)
        traces = [_calls(check) for check in by_text.values()]
        main = _main_call(probe.name, traces[0]) if traces else None
        if main is not None and (main.inputs or with_sources):
            op = ops.setdefault(op_name(main.function), Op(op_name(main.function), main))
            op.probes.append(probe.name)
            op.neighbours |= {op_name(call.function) for trace in traces for call in trace}
    return dict(sorted(ops.items()))


def _main_call(probe, calls):
    candidates = [call for call in calls if op_name(call.function) not in _PLUMBING]
    named = [call for call in candidates if op_name(call.function) == probe.strip("_")]
    return next(iter(named or candidates), None)


def _calls(check):
    job = prepare(check).job
    arguments = {
        each.name: torch.frombuffer(
            bytearray(pack(buffer, each.dtype)), dtype=getattr(torch, each.dtype)
        ).as_strided(each.shape, each.strides, each.offset)
        for each, buffer in zip(job.operands, job.buffers, strict=True)
    }
    namespace = {}
    exec(job.program.source, namespace)
    code = namespace["run"].__code__
    if "device" in code.co_varnames[: code.co_argcount]:
        arguments["device"] = torch.device("cpu")
    with _Recorder() as recorder, contextlib.suppress(RuntimeError):
        namespace["run"](**arguments)
    return recorder.calls
