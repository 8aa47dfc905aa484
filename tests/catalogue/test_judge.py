import dataclasses
import math

import numpy as np
import pytest

from devcheck.authoring import FLOATS, Probe, Tensor, Tolerance, values, whole
from devcheck.catalogue.expand import expand
from devcheck.catalogue.job import Output, Reply
from devcheck.catalogue.judge import judge
from devcheck.catalogue.prepare import prepare
from devcheck.model.failure import Failure
from devcheck.model.failure_kinds import is_refusal, missing_tool
from devcheck.ops.dtypes import epsilon, narrow

SAME = Probe("same", {"x": Tensor((2, 3), values(1, 2, 3, 4, 5, 6))}, "x", lambda x: x)


def prepared(case="same", **fields):
    checks = expand(dataclasses.replace(SAME, **fields), "torch", full=True, seed=0)
    return prepare(next(check for check in checks if check.id == case))


def verdict(case, got, dtype=None, changed=None):
    dtype = dtype or case.check.dtype
    reply = Reply([Output(dtype, narrow(np.asarray(got), dtype))], changed or {})
    return judge(case.job, reply, case.expected)


def test_a_wrong_result_names_the_worst_element_and_counts_the_rest():
    case = prepared(tolerance=Tolerance(absolute=0.5))
    mismatch = verdict(case, [[1, 3, 3.25], [4, 5, 8]]).mismatch
    assert (mismatch.index, mismatch.expected, mismatch.got) == ([1, 2], "6.0", "8.0")
    assert (mismatch.differing, mismatch.total, mismatch.error_over_bound) == (2, 6, 4)


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_bound_passes_what_is_inside_it_and_fails_what_is_outside(dtype):
    case = prepared(dtypes=(dtype,), tolerance=Tolerance(stored=7))
    right = case.expected[0].values
    assert verdict(case, right * (1 + 7 * epsilon(dtype))) is None
    assert verdict(case, right * (1 + 10 * epsilon(dtype))).mismatch.differing == 6


def test_ulps_of_a_half_type_are_those_of_float32():
    case = prepared(dtypes=("float16",), tolerance=Tolerance(ulps=100))
    assert verdict(case, case.expected[0].values * (1 + 4 * epsilon("float16")))


def test_integers_are_compared_exactly_even_past_float64():
    case = prepared(
        inputs={"x": Tensor((1,), whole(2**60, 2**60))},
        dtypes=("int64",),
        tolerance=Tolerance(ulps=9),
    )
    assert verdict(case, [2**60]) is None
    assert verdict(case, [2**60 + 1]).mismatch.got == str(2**60 + 1)


@pytest.mark.parametrize("tolerance", [None, Tolerance(ulps=4)])
@pytest.mark.parametrize("wanted", [math.inf, -math.inf, math.nan, 1.0])
@pytest.mark.parametrize("got", [math.inf, -math.inf, math.nan, 1.0])
def test_infinities_and_nan_match_only_themselves(tolerance, wanted, got):
    case = prepared(inputs={"x": Tensor((1,), values(wanted))}, tolerance=tolerance)
    assert (verdict(case, [got]) is None) == (repr(got) == repr(wanted))


def test_an_answer_too_large_for_the_dtype_is_its_infinity():
    case = prepared(dtypes=("float16",), reference=lambda x: x * 1e6, tolerance=Tolerance())
    assert verdict(case, np.full((2, 3), math.inf)) is None
    assert verdict(case, np.full((2, 3), 65504))


def test_shape_dtype_and_number_of_outputs_are_judged():
    case = prepared()
    right = case.expected[0].values
    assert verdict(case, right.T).detail == "gave shape [3, 2], not [2, 3]"
    assert verdict(case, right, "float64").detail == "gave dtype float64, not float32"
    assert judge(case.job, Reply(), case.expected).detail == "gave 0 outputs, not 1"


@pytest.mark.parametrize(
    ("position", "detail"),
    [
        (0, "wrote outside the operand x"),
        (3, "changed its input x"),
        (4, "wrote outside the operand x"),
        (-1, "wrote outside the operand x"),
    ],
    ids=["before", "inside", "between", "after"],
)
def test_a_right_answer_that_writes_elsewhere_is_wrong(position, detail):
    case = prepared("same:layout=sliced")
    buffer = case.job.buffers[0].copy()
    buffer[position] = 0
    assert verdict(case, case.expected[0].values, changed={0: buffer}).detail == detail


@pytest.mark.parametrize(
    ("exception", "message", "refused"),
    [
        ("RuntimeError", "\"addmm_cuda\" not implemented for 'Long'", True),
        (
            "TypeError",
            "the MPS framework doesn't support float64.",
            True,
        ),
        ("RuntimeError", "No available kernel. Aborting execution.", True),
        ("AttributeError", "module 'torch.nn.functional' has no attribute 'rms_norm'", True),
        (
            "TypeError",
            "scaled_dot_product_attention() got an unexpected keyword argument 'enable_gqa'",
            True,
        ),
        ("InductorError", "InvalidCxxCompiler: No working C++ compiler found", False),
        (
            "RuntimeError",
            "CUDA error: CUBLAS_STATUS_NOT_SUPPORTED when calling f(CUDA_R_16BF)",
            True,
        ),
        (
            "RuntimeError",
            "CUDA error: CUBLAS_STATUS_NOT_SUPPORTED when calling f(CUDA_R_32F)",
            False,
        ),
        ("RuntimeError", "cuDNN error: CUDNN_STATUS_NOT_INITIALIZED", False),
        ("InductorError", "C++ compile error\nclang: unsupported option '-fopenmp'", False),
        (
            "InductorError",
            "ptxas fatal : Unsupported .version 8.7; current version is '8.4'",
            False,
        ),
        ("RuntimeError", "Unsupported dtype Half", True),
        ("RuntimeError", "could not create a primitive descriptor", True),
        ("RuntimeError", "`fused=True` requires all the params to be CUDA", True),
        ("TypeError", "unsupported operand type(s) for /: 'NoneType' and 'int'", False),
        ("RuntimeError", "unsupported operation: more than one element of the written-to", False),
        ("RuntimeError", "CUDA error: operation not supported", False),
        ("RuntimeError", "view size is not compatible with input tensor's size and stride", False),
        ("AttributeError", "'NoneType' object has no attribute 'shape'", False),
    ],
)
def test_a_clean_refusal_is_told_from_a_fault(exception, message, refused):
    assert is_refusal(Failure("error", "run", message, exception)) == refused


@pytest.mark.parametrize(
    ("message", "tool"),
    [
        ("FileNotFoundError: [Errno 2] No such file or directory: '/gone/cc'", "C compiler"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'openssl'", "openssl program"),
        ("PermissionError: [Errno 13] Permission denied: '/.triton'", "writable cache folder"),
        ("OSError: [Errno 30] Read-only file system: '/tmp/inductor'", "writable cache folder"),
        ("FileNotFoundError: [Errno 2] No such file or directory: '/tmp/a/kernel.so'", None),
    ],
)
def test_not_every_path_that_a_build_misses_is_the_compiler(message, tool, monkeypatch):
    monkeypatch.setenv("CC", "/gone/cc")
    assert missing_tool(Failure("error", "build", message, "InductorError")) == tool
