"""A rewrite's snippet, pasted into a kernel that has none of devcheck's, gives the right answer."""

import math
import re

import pytest
from msgspec.structs import replace

from devcheck.authoring import Kernel
from devcheck.catalogue import judge
from devcheck.catalogue.fallbacks import fallback_trials
from devcheck.catalogue.kernels import kernel_snippet
from devcheck.catalogue.load import load_probes
from devcheck.catalogue.prepare import prepare
from devcheck.model.runtimes import RUNTIMES
from devcheck.repro import program
from tests.repro.cases import DOUBLE, checks, failing_in, report_of, run_each

_TYPES = {
    "wgpu": {"float32": "f32", "float64": "f64", "int32": "i32", "uint32": "u32"},
    "opencl": {"float32": "float", "float64": "double", "int32": "int", "uint32": "uint"},
}


def _pasted(snippet, check, operands, runtime):
    """It declares the operands, and only those other names that the snippet's comments explain."""
    wgsl, types = runtime == "wgpu", _TYPES[runtime]
    shapes = {each.name: each.shape for each in operands}
    by_workgroup = "this workgroup" in snippet
    over = re.search(r"of (\w+) that this", snippet)
    grid = shapes[over[1] if over else "out"][: -1 if by_workgroup else None]
    group, lane = ("i32(group.x)", "i32(local)") if wgsl else ("get_group_id(0)", "get_local_id(0)")
    size = int(re.search(r"workgroup of (\d+)", snippet)[1]) if by_workgroup else 1
    known = {"lane": lane}
    known |= {f"i{d}": f"{group} / {math.prod(grid[d + 1 :])} % {n}" for d, n in enumerate(grid)}
    known |= {f"x_n{dim}": length for dim, length in enumerate(shapes["x"])}
    explained = re.findall(r"^// (\w+) is", snippet, re.MULTILINE)
    body = [f"{'let' if wgsl else 'int'} {name} = {known[name]};" for name in explained]
    bindings, ending = [], ""
    for slot, operand in enumerate(operands):
        name, kind = operand.name, types[operand.dtype]
        if f"{name}[" in snippet:
            inner = operand.shape[1:]
        else:
            element = f"all_{name}[{group if operand.shape else 0}]"
            body.append(f"{'var' if wgsl else kind} {name} = {element};")
            ending += f"{element} = {name};" * operand.written
            name, inner = f"all_{name}", ()
        if wgsl:
            kind = "array<" * len(inner) + kind + "".join(f", {n}>" for n in reversed(inner))
            access = "read_write" if operand.written else "read"
            bindings.append(
                f"@group(0) @binding({slot}) var<storage, {access}> {name}: array<{kind}>;"
            )
        else:
            bindings.append(f"__global {kind} (*{name}){''.join(f'[{n}]' for n in inner)}")
    shared = re.findall(r".*// At module scope.", snippet)
    lines = [line for line in snippet.splitlines() if line not in shared]
    body += [*lines, ending] if ";" in snippet else [f"out = {snippet};", ending]
    if wgsl:
        start = [*bindings, *shared, f"@compute @workgroup_size({size})"]
        start += ["fn run(@builtin(workgroup_id) group: vec3u,"]
        start += ["@builtin(local_invocation_index) local: u32) {"]
    else:
        start = [f"__kernel void run({', '.join(bindings)}, __global int *unused) {{"]
    report = report_of(check)
    replay = report.results[0].replay
    launch = replace(replay.program.launch, workgroups=(math.prod(grid), 1, 1), workgroup_size=size)
    features = tuple(each for each in replay.program.features if "subgroup" not in each)
    source = "\n".join([*start, *body, "}"])
    replay.program = replace(replay.program, source=source, launch=launch, features=features)
    return program.reproducer(failing_in(report))


@pytest.mark.parametrize("runtime", ["wgpu", "opencl"])
def test_every_snippet_builds_and_is_right(software, runtime, tmp_path, monkeypatch):
    # So that a program checks every element.
    monkeypatch.setattr(judge, "_SAMPLES", 10**4)
    monkeypatch.setattr(program, "_FIRST_SAMPLES", 10**4)
    programs = {}
    for probe in load_probes():
        # These differ from another only by a name.
        if probe.name in ("minimum", "subgroup_scan"):
            continue
        cases = checks(probe, runtime)
        rewritten = (each for each in cases.values() if any(w.kernel for w in each.workarounds))
        if check := cases.get("exp:dtype=float64") or next(rewritten, None):
            prepared = prepare(check)
            if snippet := next(fallback_trials(prepared, "vulkan", uploaded=True)).snippet:
                programs[probe.name] = _pasted(snippet, check, prepared.job.operands, runtime)
    assert {"exp", "fmod", "long_loop", "pack_halves"} <= set(programs)
    assert "dispatch" not in programs
    outcomes = run_each(programs, runtime, tmp_path)
    assert {name: log for name, (code, log) in outcomes.items() if code} == {}


@pytest.mark.parametrize(
    ("statements", "runtime", "snippet"),
    [
        ("out = x * $scale;", "wgpu", "x * f32(0.5)"),
        (
            "out = T(Acc(x) * $n);",
            "opencl",
            "// arg_n is an argument, here 3.\n(float)((float)(x) * arg_n)",
        ),
        ("out = T(id);", "wgpu", "// id is the invocation's index in the whole launch.\nf32(id)"),
        ("out = x.raw[x.at[i0, i1]];", "wgpu", ""),
    ],
)
def test_no_notation_is_left_unexplained(statements, runtime, snippet):
    operands = prepare(checks(DOUBLE, runtime)["double"]).job.operands
    arguments = {"scale": 0.5, "n": 3}
    assert (
        kernel_snippet(
            Kernel(statements), RUNTIMES[runtime].language, "float32", operands, arguments
        )
        == snippet
    )
