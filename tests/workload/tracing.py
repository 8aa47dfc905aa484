"""Trace the programs beside this file, and make small workloads by hand."""

import json
import sys
from pathlib import Path

from devcheck.catalogue.layouts import contiguous_strides
from devcheck.model.workload import Argument, Signature, Tensor, Workload
from tests.support.cli import devcheck

PROGRAMS = Path(__file__).parent / "programs"
EXAMPLES = Path(__file__).parents[2] / "examples"
# programs/fragile_calls.py, as the first version of the format has it. Never write it anew.
VERSION_1 = Path(__file__).parent / "version-1.json"


def trace(path, *program, options=(), python=sys.executable, cwd=PROGRAMS, **more):
    """The finished process, and the workload's JSON."""
    done = devcheck("trace", "-o", path, *options, "--", python, *program, cwd=cwd, **more)
    assert path.exists(), done.stderr
    return done, json.loads(path.read_text())


def site(program, comment):
    """The line of a program that ends in this comment."""
    lines = (PROGRAMS / program).read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.endswith(f"  # {comment}"))
    return f"{program}:{number}"


def recorded_site(comment):
    """A line of the program of VERSION_1, under the name that it had when it was traced."""
    program = "fragile_calls.py"
    return site(program, comment).replace(program, json.loads(VERSION_1.read_text())["name"])


def signatures(workload, op):
    return [each for each in workload["signatures"] if each["op"] == op]


def replayed(report, device="cpu"):
    return [r for r in report["results"] if r.get("sites") and r["device"] == device]


def tensor(*shape, dtype="float32", strides=None, **fields):
    return Tensor(dtype, shape, strides or contiguous_strides(shape), **fields)


def call(op, *outputs, **arguments):
    given = tuple(Argument(name, value) for name, value in arguments.items())
    return Signature(op, given, ("app.py:1",), outputs=outputs)


def workload_of(*calls, ending="finished", **fields):
    return Workload(
        workload_version=1, name="app.py", ending=ending, signatures=list(calls), **fields
    )
