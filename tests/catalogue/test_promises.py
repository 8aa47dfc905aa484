"""What the catalogue as a whole promises, without running it."""

import math

import numpy as np
import pytest

from devcheck.catalogue import layouts
from devcheck.catalogue.expand import expand
from devcheck.catalogue.job import Output, Reply
from devcheck.catalogue.judge import judge
from devcheck.catalogue.load import load_probes
from devcheck.catalogue.prepare import expect, prepare
from devcheck.model.result import case_axes
from devcheck.ops import dtypes
from tests.catalogue import released

PROBES = {probe.name: probe for probe in load_probes()}
# These test what a device can do, and are not ops.
CAPABILITIES = {"autocast", "autograd", "pin_memory", "model_upload", "manual_seed"}
CAPABILITIES |= {"cuda_graph", "cuda_stream"}
# These take no values from an operand.
SOURCES = {
    "zeros", "ones", "eye", "hann_window", "uniform_", "normal_", "exponential_", "bernoulli_",
    "rand", "randn", "randint", "randperm", "dropout", "dropout_", "multinomial", "logspace",
}  # fmt: skip


@pytest.fixture(scope="module")
def default():
    found = {name: list(expand(p, "torch", full=False, seed=0)) for name, p in PROBES.items()}
    return {name: checks for name, checks in found.items() if checks}


@pytest.fixture(scope="module")
def ops(default):
    return {
        name: checks
        for name, checks in default.items()
        if name not in CAPABILITIES
        and not (name.startswith(("attention.", "core.")) or name.endswith(".extra"))
    }


def test_a_default_scan_has_120_ops_and_1500_cases_on_any_device(ops):
    everywhere = [check for checks in ops.values() for check in checks if not check.kinds]
    assert len({check.probe for check in everywhere}) >= 120
    assert len(everywhere) >= 1500


def test_a_full_scan_has_250_ops_and_230_backward_passes():
    full = [case.partition(":") for scan, case in released.current() if scan == "torch --full"]
    assert len({name for name, _, _ in full}) >= 250
    assert len({name for name, _, axes in full if "=backward" in axes}) > 230


def test_no_two_cases_share_an_id_and_no_id_repeats_an_axis(default):
    ids = [check.id for checks in default.values() for check in checks]
    assert len(set(ids)) == len(ids)
    assert [id for id in ids if len(case_axes(id)) != id.count("=")] == []


def test_a_default_scan_never_asks_torch_for_the_right_answer(default):
    assert [c.id for checks in default.values() for c in checks if c.reference is None] == []


def test_every_operand_of_every_op_is_met_non_contiguous(ops):
    missing = {
        (name, operand.name)
        for name, checks in ops.items()
        for operand in checks[0].operands
        if operand.shape
    } - {
        (name, operand.name)
        for name, checks in ops.items()
        for check in checks
        for operand in check.operands
        if not layouts.is_contiguous(operand.shape, operand.strides)
    }
    # These refuse any other, and so do some operands of the brief probes.
    assert {name for name, _ in missing if not PROBES[name].brief} == {"_fused_adamw_"}


def test_every_op_meets_hard_values(ops):
    easy = {name for name, checks in ops.items() if not any("values=" in c.id for c in checks)}
    assert easy <= {*SOURCES, "empty_strided", "transfer"}


def test_every_op_meets_a_size_past_16_bits(ops):
    def is_large(check):
        if "size" not in case_axes(check.id):
            return False
        sizes = [math.prod(operand.shape) for operand in check.operands]
        sizes += [check.arguments.get("count", 0)]
        return max(sizes) > 2**16 or prepare(check).expected[0].values.size > 2**16

    assert [name for name, checks in ops.items() if not any(map(is_large, checks))] == []


def test_no_default_case_sends_more_than_a_few_megabytes(default):
    def size(check):
        return sum(
            math.prod(o.shape) * dtypes.numpy_dtype(o.dtype).itemsize for o in check.operands
        )

    assert max(size(check) for checks in default.values() for check in checks) < 16 << 20


def test_no_bound_is_loose_enough_to_pass_a_result_that_is_a_quarter_off(default):
    """Also at the sizes and values that widen a bound. bfloat16 has only two digits to judge."""
    passed = []
    for check in (c for checks in default.values() for c in checks):
        if check.tolerance is None or "layout" in check.id or check.probe in SOURCES:
            continue
        if check.dtype == "bfloat16":
            continue
        case = prepare(check)
        first = case.expected[0]
        stored = dtypes.narrow(first.values, first.dtype)
        if first.bound is None or not (np.isfinite(stored) & (stored != 0)).any():
            continue
        outputs = [Output(e.dtype, dtypes.narrow(e.values * 0.75, e.dtype)) for e in case.expected]
        if judge(case.job, Reply(outputs), case.expected) is None:
            passed.append(check.id)
    assert not passed, " ".join(passed)


@pytest.mark.parametrize("name", ["matmul", "mm", "bmm", "addmm", "baddbmm", "linear"])
def test_a_product_that_drops_its_last_term_is_wrong_in_every_dtype(default, name):
    passed = []
    for check in default[name]:
        if not set(case_axes(check.id)) <= {"dtype", "shape"} and "=whole" not in check.id:
            continue
        case = prepare(check)
        first = check.operands[0].name
        short = case.values[first].copy()
        short[..., -1] = 0
        (answer,) = expect(check, case.values | {first: short})
        output = Output(answer.dtype, dtypes.narrow(answer.values, answer.dtype))
        if judge(case.job, Reply([output]), case.expected) is None:
            passed.append(check.id)
    # Two digits cannot show one term in 128, which is why that shape has whole numbers too.
    assert set(passed) <= {"matmul:dtype=bfloat16,shape=tiled"}


def test_a_default_scan_asks_no_gpu_for_an_integer_convolution_or_a_complex_function(default):
    on_gpus = {check.id for checks in default.values() for check in checks if not check.kinds}
    on_cpu = {"conv2d:dtype=int8", "mm:dtype=int64,values=long", "exp:dtype=complex64"}
    assert on_cpu <= {check.id for checks in default.values() for check in checks} - on_gpus


def test_every_released_case_is_still_there():
    earlier = released.parse(released.FILE.read_text())
    assert len(earlier) > 1500
    assert sorted(earlier - released.current()) == []


def test_the_list_of_released_cases_loses_nothing():
    cases = {("torch", "a"), ("torch", "a:x=1"), ("torch", "b:x=1"), ("wgpu --full", "b:x=1,y=2")}
    assert released.parse(released.compact(cases)) == cases
