"""A report may be a stranger's. Only its stored torch source may become code."""

import ast
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from devcheck.model.case import Domain
from devcheck.model.errors import BadInputError
from devcheck.model.result import Mismatch
from devcheck.repro import literals
from devcheck.repro.issue import issue
from devcheck.repro.listing import listing
from devcheck.repro.program import reproducer
from tests.render.samples import HOSTILE
from tests.repro.cases import DOUBLE, checks, failing_in, report_of

BREAKOUT = HOSTILE + '"""\nplanted()\n"); planted(); ("\\\'\'\'\n# coding: utf-7\n\\'
QUOTING = st.lists(st.sampled_from([*"\"'\\\n:a (#\u00e9\U0001f600", '"""', "##["])).map("".join)


def sample_report(runtime="torch"):
    return report_of(checks(DOUBLE, runtime)["double"])


def edit_operand(report, **changes):
    replay = report.results[0].replay
    first, *rest = replay.case.operands
    replay.case = replace(replay.case, operands=(replace(first, **changes), *rest))


def hostile_report(runtime, text, status="wrong"):
    report = sample_report(runtime)
    device, result = report.devices[0], report.results[0]
    device.name = device.driver = device.vendor = result.case = result.probe = text
    result.detail = result.dtype = result.replay.expected[0].dtype = report.stacks[0].version = text
    result.mismatch = Mismatch(0, [0], text, text, 1, 1)
    result.status = status
    report.facts.variables = {text: text}
    edit_operand(report, name=text, on_host=True)
    result.replay.program = replace(result.replay.program, features=(text,))
    return report


def shape_of(program):
    return [type(node) for node in ast.walk(ast.parse(program.encode()))]


@pytest.mark.parametrize("runtime", ["torch", "wgpu", "opencl"])
@pytest.mark.parametrize("status", ["wrong", "unsupported"])
def test_names_and_text_change_nothing_in_a_program_but_its_constants(runtime, status):
    program = reproducer(failing_in(hostile_report(runtime, BREAKOUT, status)))
    tame = reproducer(failing_in(hostile_report(runtime, "tame", status)))
    assert "planted" in program
    assert not any(getattr(node, "id", "") == "planted" for node in ast.walk(ast.parse(program)))
    assert set(shape_of(program)) == set(shape_of(tame))
    assert program.isascii() and program.replace("\n", "").isprintable()
    assert not re.search(r"^\s*::|##\[", program, re.MULTILINE)


@pytest.mark.parametrize("runtime", ["torch", "wgpu", "opencl"])
def test_an_issue_gains_no_markup(runtime):
    def tags(text):
        document = issue(failing_in(hostile_report(runtime, text)))
        return set(re.findall(r"<(\w+)", MarkdownIt().render(document)))

    assert tags(BREAKOUT) <= tags("nvidia")


@pytest.mark.parametrize("status", ["wrong", "unsupported"])
def test_a_list_of_failures_gains_no_lines_or_commands(status):
    def listed(text):
        return listing(hostile_report("torch", text, status), "report.json", None)

    assert listed(BREAKOUT).count("\n") == listed("tame").count("\n")
    assert listed(BREAKOUT).replace("\n", "").isprintable()
    assert not re.search(r"^\s*::|##\[", listed(BREAKOUT), re.MULTILINE)


def test_a_kernels_source_cannot_leave_its_string():
    report = sample_report("wgpu")
    replay = report.results[0].replay
    replay.program = replace(
        replay.program, source=replay.program.source + '// """; planted(); """ \\'
    )
    assert shape_of(reproducer(failing_in(report))) == shape_of(
        reproducer(failing_in(sample_report("wgpu")))
    )


@given(QUOTING)
def test_strings_mean_what_they_held(text):
    assert ast.literal_eval(literals.string(text)) == text
    assert ast.literal_eval(literals.long_string(text)) == text
    assert (
        ast.literal_eval(literals.wrapped(f"[{f'{literals.string(text)}, ' * 30}]")) == [text] * 30
    )


@pytest.mark.parametrize(
    "changes",
    [
        {"dtype": "float32); planted(); (0"},
        {"shape": (-1, 4)},
        {"strides": (1,)},
        {"domain": Domain("values")},
        {"domain": Domain("values", values=("planted()",))},
        {"domain": Domain("magnitude", 0, 1)},
        {"domain": Domain("distinct", 0, 1), "shape": (10**6, 10**6), "strides": (10**6, 1)},
        {"strides": (10**12, 10**12)},
    ],
    ids=str,
)
def test_a_damaged_operand_is_refused(changes):
    report = sample_report()
    edit_operand(report, **changes)
    with pytest.raises(BadInputError, match="cannot be used"):
        reproducer(failing_in(report))


@pytest.mark.parametrize(("field", "value"), [("value", "planted()"), ("index", 10**9)])
def test_a_damaged_sample_is_refused(field, value):
    report = sample_report()
    setattr(report.results[0].replay.expected[0].samples[0], field, value)
    with pytest.raises(BadInputError, match="cannot be used"):
        reproducer(failing_in(report))


@pytest.mark.parametrize("hidden", ["\x1b[2K", "\u202e", "\rplanted()", "\n::error::x"])
def test_source_that_would_not_show_as_it_runs_is_refused(hidden):
    report = sample_report()
    replay = report.results[0].replay
    replay.program = replace(replay.program, source=f"{replay.program.source}# {hidden}")
    with pytest.raises(BadInputError, match="control characters"):
        reproducer(failing_in(report))


def test_python_is_not_accepted_for_a_kernel_device():
    report = sample_report("wgpu")
    replay = report.results[0].replay
    replay.program = replace(replay.program, language="python")
    with pytest.raises(BadInputError, match="cannot be reproduced"):
        reproducer(failing_in(report))
