"""How failing cases become findings. The reports are synthetic."""

import pytest

from devcheck.model.result import Fallback
from devcheck.rules.engine import diagnose
from tests.rules import machines
from tests.support import reports

GRID = [
    f"op:{','.join(filter(None, axes))}".rstrip(":")
    for dtype in ("", "dtype=float16", "dtype=int64")
    for axes in (
        (dtype,),
        (dtype, "layout=transposed"),
        (dtype, "layout=sliced"),
        (dtype, "layout.weight=sliced"),
        (dtype, "form=out", "layout.out=sliced"),
        (dtype, "size=large"),
    )
]


def found(*devices, fails, cases=GRID, status="wrong", **fields):
    results = [
        reports.result(device.id, case, status, **fields)
        if fails(case)
        else reports.result(device.id, case)
        for device in devices
        for case in cases
    ]
    return [each for each in diagnose(reports.report(*devices, results=results)) if each.cases]


@pytest.mark.parametrize(
    ("part", "condition"),
    [
        ("layout=transposed", ", only when transposed, in every dtype."),
        ("layout=", ", only when not contiguous, in every dtype."),
        ("layout.weight", ", only when weight is sliced, in every dtype."),
        ("form=out", ", only with out=, when out is sliced, in every dtype."),
        ("float16", ", only in float16."),
        ("int64,size=large", ", only with size=large, in int64."),
        ("op", "."),
    ],
)
def test_the_axis_that_matters_is_named(part, condition):
    [finding] = found(reports.cpu(), fails=lambda case: part in case)
    assert finding.message == f"op gives wrong values on cpu (Some CPU){condition}"


@pytest.mark.parametrize(
    ("fixing", "condition"),
    [
        ("contiguous", "only with values=wide, when transposed."),
        ("float32", "only with values=wide, in float16."),
    ],
)
def test_fallbacks_tell_apart_the_axes_that_one_case_changes_together(fixing, condition):
    [finding] = found(
        reports.cpu(),
        cases=[*GRID, "op:dtype=float16,values=wide,layout=transposed"],
        fails=lambda case: "wide" in case,
        fallbacks=[Fallback(name, name == fixing, "x") for name in ("contiguous", "float32")],
    )
    assert finding.message.endswith(condition)


def test_a_dtype_is_not_blamed_where_no_other_was_tried():
    [finding] = found(reports.cpu(), cases=[*GRID, "op:size=odd"], fails=lambda case: "odd" in case)
    assert finding.message.endswith(", only with size=odd.")


@pytest.mark.parametrize(
    ("part", "status", "detail", "cause"),
    [
        ("layout=", "error", "view size is not compatible", "layout-unsupported"),
        ("layout=", "wrong", "", "backend-bug"),
        ("int64", "unsupported", "refused", "dtype-unsupported"),
        ("op", "unsupported", "Cannot convert a MPS Tensor to float64 dtype", "dtype-unsupported"),
        ("op", "unsupported", "The operator is not currently implemented", "op-unsupported"),
        ("op", "cpu-fallback", "will fall back", "op-unsupported"),
        ("large", "error", "invalid configuration argument", "limit-exceeded"),
        ("large", "error", "CUDA out of memory", "out-of-memory"),
        ("op", "error", "Placeholder storage has not been allocated on MPS", "backend-bug"),
        ("op", "error", "Can only repeat", "backend-bug"),
    ],
)
def test_the_cause_follows_the_trigger_and_the_words(part, status, detail, cause):
    [finding] = found(reports.cpu(), fails=lambda case: part in case, status=status, detail=detail)
    assert finding.cause == cause


@pytest.mark.parametrize(
    ("device", "case", "status", "sites", "severity"),
    [
        (reports.cuda(), "repeat", "wrong", [], "error"),
        (reports.cpu(), "repeat", "timeout", [], "error"),
        (reports.vulkan_gpu(), "repeat", "crash", [], "error"),
        (reports.llvmpipe(), "repeat", "wrong", [], "warning"),
        (reports.cuda(), "repeat:size=large", "error", [], "error"),
        (reports.cuda(), "conv2d", "wrong", [], "error"),
        (reports.vulkan_gpu(), "conv2d:dtype=bfloat16", "error", [], "error"),
        (reports.cuda(), "conv2d:dtype=float64", "wrong", [], "warning"),
        (reports.cpu(), "conv2d:layout=sliced", "crash", [], "warning"),
        (reports.llvmpipe(), "conv2d", "wrong", [], "info"),
        (reports.cuda(), "repeat", "unsupported", [], "warning"),
        (reports.cuda(), "repeat:dtype=float16", "unsupported", [], "info"),
        (reports.cuda(), "conv2d", "unsupported", [], "info"),
        (reports.cuda(), "conv2d", "unsupported", ["app.py:3"], "error"),
    ],
)
def test_severity(device, case, status, sites, severity):
    [finding] = found(device, cases=[case, "add"], fails=case.__eq__, status=status, sites=sites)
    assert (finding.severity, finding.sites) == (severity, sites)


def test_a_fault_of_many_ops_on_equal_gpus_is_one_finding():
    cases = [f"op{number}{axis}" for number in range(50) for axis in ("", ":dtype=float16")]
    gpus = [reports.cuda(ordinal) for ordinal in range(8)]
    [finding] = found(*gpus, cases=cases, fails=lambda case: "float16" in case)
    assert finding.message.startswith("50 ops, such as op0, give wrong values")
    assert finding.message.endswith("only in float16.")
    assert (len(finding.devices), len(finding.cases)) == (8, 50)


@pytest.mark.parametrize(("ops", "findings"), [(5, 5), (50, 1)])
def test_a_few_wrong_ops_with_nothing_in_common_are_told_apart(ops, findings):
    cases = [f"op{number}" for number in range(ops)]
    assert len(found(reports.cpu(), cases=cases, fails=bool)) == findings


def test_a_broken_copy_is_one_finding_and_no_fault_of_layouts():
    cases = [f"op{number}{axis}" for number in range(4) for axis in ("", ":layout=sliced")]
    [finding] = found(
        reports.cpu(),
        cases=cases,
        fails=lambda case: "op0" in case or "sliced" in case,
        status="error",
        detail="copy_ broke",
        fallbacks=[Fallback("contiguous", False, detail="copy_ broke")],
    )
    assert (finding.code, finding.evidence) == ("op-raises", ["op0, op1, op2, op3: copy_ broke"])


def test_a_layout_is_one_cause_whatever_the_operands_are_called():
    axes = ("layout", "layout", "layout.weight", "layout.index")
    cases = [case for n, axis in enumerate(axes) for case in (f"op{n}", f"op{n}:{axis}=sliced")]
    [finding] = found(reports.cpu(), cases=cases, fails=lambda case: "sliced" in case)
    assert finding.message.endswith("only when an operand is sliced.")


def test_refusing_the_plainest_call_is_no_ordinary_limit():
    [finding] = found(
        reports.cpu(),
        fails=lambda case: "large" not in case,
        status="unsupported",
        fallbacks=[Fallback("cat", True, "code")],
    )
    assert finding.message.startswith("op is not supported")
    assert [fix.code for fix in finding.fixes] == ["code"]


@pytest.mark.parametrize("machine", [machines.nvidia, machines.amd, machines.mac])
def test_a_stack_that_ctrl_c_cut_short_is_not_said_to_miss_the_gpu(machine):
    report = machine()
    report.partial, report.devices, report.results = True, [], []
    for stack in report.stacks:
        stack.drivers = []
    assert diagnose(report) == []


def test_only_fallbacks_that_worked_become_fixes():
    fallbacks = [
        Fallback("float32", True, "good", precision="float32"),
        Fallback("cpu", False, "bad"),
    ]
    [finding] = found(reports.cuda(), fails=bool, fallbacks=fallbacks)
    [fix] = finding.fixes
    assert (fix.code, fix.verified) == ("good", True)
    assert "precision" in fix.summary


def of_one_op(*probes, traced=()):
    """Each probe is its name, its op and a part of its failing cases' ids."""
    results = [
        reports.result("cpu", name + case[2:], "wrong" if part in case else "pass", op=op)
        for name, op, part in probes
        for case in (*GRID, "op:form=backward")
    ]
    results += [
        reports.result("cpu", case, "wrong", op=op, sites=["a.py:1"]) for case, op in traced
    ]
    found = diagnose(reports.report(reports.cpu(), results=results))
    return sorted(
        each.message.replace(" gives wrong values on cpu (Some CPU)", "")
        for each in found
        if each.cases
    )


def test_two_faults_of_one_op_are_two_findings():
    assert of_one_op(("mm", "matmul", "transposed"), ("bmm", "matmul", "size=large")) == [
        "bmm, only with size=large, in every dtype.",
        "mm, only when transposed, in every dtype.",
    ]


@pytest.mark.parametrize(
    ("part", "axes", "findings"),
    [
        ("transposed", "layout=strided,", 1),
        ("transposed", "", 2),
        ("float16", "dtype=float16,", 1),
        ("float16", "dtype=float32,", 2),
        ("size=large", "", 1),
        ("backward", "", 2),
    ],
)
def test_a_traced_call_joins_a_finding_whose_trigger_it_may_meet(part, axes, findings):
    found = of_one_op(("mm", "matmul", part), traced=[(f"mm:{axes}call=1", "matmul")])
    assert len(found) == findings and "only" in found[0]


def test_a_trigger_that_another_probe_belies_is_not_stated():
    assert of_one_op(("mm", "matmul", "transposed"), ("bmm", "matmul", "op")) == ["mm."]


@pytest.mark.parametrize(
    ("probe", "traced", "findings"),
    [
        (("max_pool2d", "max_pool2d", "op"), ("max_pool2d:call=1", "max_pool2d_with_indices"), 1),
        (("gelu", "gelu", "backward"), ("gelu_backward:call=1", "gelu_backward"), 1),
        (("gelu", "gelu", "size"), ("gelu_backward:call=1", "gelu_backward"), 2),
    ],
)
def test_a_traced_call_may_reach_the_fault_through_another_record(probe, traced, findings):
    assert len(of_one_op(probe, traced=[traced])) == findings
