import json

import pytest
from msgspec.structs import replace

from devcheck.model.device import Device
from devcheck.model.report import Report
from devcheck.model.result import Fallback, Result
from devcheck.render import render
from devcheck.render.summary import headline
from devcheck.rules.engine import all_rules
from devcheck.rules.tables import known_bugs
from devcheck.workload.aten import ops
from devcheck.workload.file import load_workload
from devcheck.workload.naming import case_id
from devcheck.workload.predict import predict
from devcheck.workload.predict.conditions import CONDITIONS
from devcheck.workload.predict.cuda_limits import card_limits
from devcheck.workload.predict.forecast import CAUSES
from devcheck.workload.predict.mps import limits
from devcheck.workload.tensors import base_name
from scripts import generate_mps_table
from tests.support.in_process import run_in_process
from tests.workload.tracing import EXAMPLES, VERSION_1, call, tensor, trace, workload_of

X = tensor(4, 4)


@pytest.fixture(scope="module")
def diffusion(tmp_path_factory):
    path = tmp_path_factory.mktemp("predict") / "diffusion.json"
    done, _ = trace(path, "diffusion.py", "mps", options=["--on-cpu"], cwd=EXAMPLES)
    assert done.returncode == 0, done.stderr
    return path


def statuses(signature, target):
    return [result.status for result in predict(workload_of(signature), str(target)).results]


def test_the_diffusion_program_on_an_old_and_a_new_mac(diffusion, capfd):
    def failing(version):
        arguments = ("--target", f"mps@{version}", "--format", "json")
        done = run_in_process(capfd, "predict", diffusion, *arguments)
        results = json.loads(done.stdout)["results"]
        assert done.returncode == 1
        assert "pass" not in {result["status"] for result in results}
        assert "for_cpu" not in done.stdout
        return {result["probe"] for result in results if result["status"] != "likely"}

    assert {"index.Tensor", "float64", "layer_norm"} <= failing("1.12.1")
    assert failing("2.14.1") == {"float64"}


@pytest.mark.parametrize(
    ("op", "version", "status"),
    [
        ("index.Tensor", "1.12.1", "unsupported"),
        ("index.Tensor", "1.13.0", "likely"),
        ("add.Tensor", "1.12.1", "likely"),
        ("grid_sampler_2d", "1.13.0", "unsupported"),
        ("grid_sampler_2d", "2.2", "likely"),
        ("grid_sampler_2d_backward", "2.11.0", "unsupported"),
        ("grid_sampler_2d_backward", "2.14.1", "likely"),
        ("native_group_norm_backward", "1.13.0", "unsupported"),
        ("native_group_norm_backward", "2.5.1", "likely"),
        ("_linalg_svd", "2.12.0", "unknown"),
        ("view", "1.12.1", "likely"),
        ("logspace", "2.5.1", "unknown"),
        ("logspace", "2.11.0", "unsupported"),
        ("narrow_copy", "2.11.0", "likely"),
        ("index_put_", "1.12.1", "unknown"),
        ("bitwise_and.Tensor", "1.12.1", "cpu-fallback"),
        ("bitwise_and.Tensor", "1.13.0", "likely"),
        ("embedding_renorm_", "2.14.1", "cpu-fallback"),
        ("_linalg_svd", "2.5.1", "cpu-fallback"),
        ("_linalg_svd", "2.14.1", "cpu-fallback"),
        ("linalg_lu_solve", "2.13.0", "likely"),
        ("scaled_dot_product_attention", "1.12.1", "unknown"),
        ("mkldnn_linear", "2.14.1", "unknown"),
        ("add.Tensor", "2.15.0", "unknown"),
        ("add.Tensor", "1.11", "unknown"),
    ],
)
def test_what_each_release_does_with_an_op(op, version, status):
    assert statuses(call(op, X, self=X), f"mps@{version}") == [status]


@pytest.mark.parametrize(
    ("dtype", "version", "status"),
    [
        ("float64", "2.14.1", "unsupported"),
        ("float64", "3.0", "unknown"),
        ("bfloat16", "2.2.2", "unsupported"),
        ("bfloat16", "2.3.0", "likely"),
        ("complex64", "2.5.1", "unknown"),
        ("complex64", "2.14.1", "likely"),
        ("float8_e4m3fn", "2.14.1", "unknown"),
    ],
)
def test_what_each_release_does_with_a_dtype(dtype, version, status):
    x = tensor(3, dtype=dtype)
    assert statuses(call("neg", x, self=x), f"mps@{version}") == [status]


def test_float64_that_stays_on_the_host_is_not_held_against_the_mac():
    upload = call("_to_copy", tensor(3, device="mps"), self=tensor(3, dtype="float64"))
    assert statuses(replace(upload, device="mps"), "mps") == ["likely"]


def test_refusals_and_known_bugs_depend_on_the_arguments():
    def pool(size):
        return call("_adaptive_avg_pool2d", X, self=tensor(1, 1, 8, 8), output_size=(size, size))

    assert statuses(pool(4), "mps@2.2.2") + statuses(pool(3), "mps@2.2.2") == [
        "likely",
        "unsupported",
    ]
    report = predict(workload_of(call("silu", X, self=tensor(4, 4, strides=(1, 4)))), "mps@2.4")
    assert [(f.severity, f.cause) for f in report.findings] == [("warning", "backend-bug")]
    assert statuses(call("silu", X, self=X), "mps@2.4") == ["likely"]


C = tensor(4, 4, dtype="complex64")
COO, CSR = (tensor(4, 4, layout=layout) for layout in ("sparse_coo", "sparse_csr"))
KERNEL = tensor(1, 1, 2, 2, 2, dtype="float16")


@pytest.mark.parametrize(
    ("signature", "version", "status"),
    [
        (call("cumsum", C, self=C), "2.11", "unsupported"),
        (call("cumsum", C, self=C), "2.12", "likely"),
        (call("linalg_inv_ex", C, A=C), "2.14", "unsupported"),
        (call("pow.Tensor_Scalar", C, self=C), "2.14", "likely"),
        (call("pow.Tensor_Tensor", C, self=C), "2.14", "unknown"),
        (call("_to_sparse", COO, self=X), "2.8", "unsupported"),
        (call("_to_sparse", COO, self=X), "2.14", "likely"),
        (call("addmm", X, self=X, mat1=COO, mat2=X), "2.14", "likely"),
        (call("hspmm", COO, mat1=COO, mat2=X), "2.14", "unsupported"),
        (call("mm", X, self=CSR, mat2=X), "2.14", "unsupported"),
        (call("neg", X, self=tensor(4, 4, layout="nested")), "2.14", "unknown"),
        (
            call("convolution", X, input=KERNEL, weight=KERNEL, transposed=True),
            "2.9",
            "unsupported",
        ),
        (call("convolution", X, input=KERNEL, weight=KERNEL, transposed=False), "2.14", "likely"),
        (call("convolution", X, input=tensor(1, 1, 4, dtype="int64")), "2.14", "unsupported"),
        (call("native_layer_norm", X, input=tensor(4, 4, offset=4)), "2.4", "unknown"),
    ],
)
def test_complex_sparse_and_refused_calls(signature, version, status):
    assert statuses(signature, f"mps@{version}") == [status]


def test_a_missing_layout_is_one_finding():
    calls = call("_to_sparse", COO, self=X), call("mm", X, self=COO, mat2=X)
    (finding,) = predict(workload_of(*calls), "mps@2.8").findings
    assert finding.message.startswith("sparse_coo ") and len(finding.cases) == 2


def test_float64_that_only_the_cpu_would_make_is_not_held_against_the_mac():
    wide = tensor(dtype="float64")
    tolerance, inverse = call("full", wide), call("linalg_pinv", X, self=X, atol=wide)
    assert predict(workload_of(tolerance, inverse), "mps").verdict.passed
    elsewhere = replace(tolerance, sites=("app.py:2",))
    assert not predict(workload_of(elsewhere, inverse), "mps").verdict.passed
    assert statuses(call("linalg_pinv", X, self=tensor(4, 4, dtype="float64")), "mps") == [
        "unsupported"
    ]


@pytest.mark.parametrize(("unknown", "said"), [(1, False), (2, True)])
def test_the_headline_says_when_most_is_unknown(unknown, said):
    calls = [call(f"new_op_{number}", X, self=X) for number in range(unknown)]
    report = predict(workload_of(call("neg", X, self=X), *calls), "mps")
    assert ("Most of it is unknown" in headline(report).sentence) is said


def test_a_missing_op_names_the_release_that_has_it_and_verifies_nothing():
    (finding,) = predict(workload_of(call("index.Tensor", X, self=X)), "mps@1.12.1").findings
    assert "1.13.0" in finding.fixes[0].summary
    assert not any(fix.verified for fix in finding.fixes)


@pytest.mark.parametrize(
    ("fields", "target", "passed"),
    [
        ({}, "mps", True),
        ({"ending": "stopped"}, "mps", True),
        ({"ending": "interrupted"}, "mps", False),
        ({}, "mps@9.0", False),
    ],
)
def test_the_verdict(fields, target, passed):
    assert predict(workload_of(call("neg", X, self=X), **fields), target).verdict.passed is passed


@pytest.mark.parametrize(("traced", "used"), [("2.5.1+cu124", "2.5.1"), ("9.0.0", "2.14.1")])
def test_the_default_release_is_the_traced_one(traced, used):
    assert predict(workload_of(torch_version=traced), "mps").devices[0].name.endswith(used)


@pytest.fixture
def saved_scan(tmp_path):
    """Synthetic: a Mac that has the faults of an old torch."""
    copied = [Fallback("contiguous", verified=True, code="x.contiguous()")]
    repeat = next(each for each in load_workload(VERSION_1).signatures if each.op == "repeat")
    results = [
        Result("mps:0", "float64", "float64", "unsupported", dtype="float64"),
        Result("mps:0", "index.Tensor", "index.Tensor", "unsupported", dtype="float32"),
        Result("mps:0", "layer_norm", "layer_norm", "pass", dtype="float32"),
        Result("mps:0", "layer_norm", "layer_norm:layout=sliced", "error", copied, "float32"),
        Result("mps:0", "gelu", "gelu", "pass", dtype="float32"),
        Result("mps:0", "gelu", "gelu:size=large", "wrong", dtype="float32"),
        Result("mps:0", "repeat", case_id(repeat), "crash", sites=["app.py:1"]),
        Result("cpu", "scatter", "scatter", "pass", dtype="float32"),
    ]
    devices = [
        Device("cpu", "torch", "CPU", True, "cpu"),
        Device("mps:0", "torch", "Apple M1", False, "mps"),
    ]
    path = tmp_path / "mac.json"
    path.write_text(render(Report(devices=devices, results=results), "json"))
    return path


def test_a_saved_scan_answers_for_its_machine(saved_scan):
    report = predict(load_workload(VERSION_1), str(saved_scan))
    found = {result.probe: result.status for result in report.results}
    assert (found["gelu"], found["gelu_backward"], found["scatter"]) == ("likely", *["unknown"] * 2)
    codes = {finding.message.split()[0]: finding.code for finding in report.findings}
    assert codes == {
        "float64": "dtype-unsupported",
        "index.Tensor": "op-unsupported",
        "layer_norm": "layout-unsupported",
        "repeat": "op-crashes",
    }
    assert found["layer_norm_backward"] == "unsupported"
    assert not any(each.verified for result in report.results for each in result.fallbacks)
    assert statuses(call("native_layer_norm", X, input=X), saved_scan) == ["likely"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--target", "cuda"], "names no card"),
        (["--target", "RTX 4900"], "did you mean 'RTX 4"),
        (["--target", "mps@"], "needs a torch version"),
        (["--target", "mps@latest"], "needs a torch version"),
        (["--target", "missing.json"], "cannot read the report"),
        (["--target", VERSION_1], "not a devcheck report"),
        (["--target", "mps", "-o", VERSION_1], "would overwrite the input"),
    ],
)
def test_bad_input(capfd, arguments, cause):
    done = run_in_process(capfd, "predict", VERSION_1, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_the_tables_agree_with_each_other_and_with_the_rules():
    names = set(map(base_name, ops().histories))
    rows = [*limits().by_hand, *limits().refusals, *card_limits().refusals, *known_bugs().values()]
    lists = [*limits().complex_since.values(), *limits().widen_on_the_cpu, card_limits().movers]
    named = " ".join([*(row.ops for row in rows), *lists]).split()
    assert set(named) - names - set(ops().histories) == set()
    assert {row.when for row in rows if row.when} == set(CONDITIONS)
    assert all(ops().messages[row.message] for row in limits().refusals if row.message)
    assert CAUSES.items() <= {rule.code: rule.cause for rule in all_rules()}.items()
    assert ops().releases == generate_mps_table.RELEASES


@pytest.mark.parametrize(("release", "kernels"), [("1.12.1", 456), ("2.8.0", 813), ("2.14.1", 912)])
def test_the_table_has_as_many_kernels_as_the_wheels_register(release, kernels):
    assert sum(ops().support(op, release).value == "k" for op in ops().histories) == kernels


def test_the_generator_follows_delegates_and_compares_whole_keys():
    entries = generate_mps_table.parse("""
        - {func: "a(Tensor x)", structured_delegate: a.out}
        - {func: "a.out(Tensor x)", dispatch: {"CPU, CUDA, MPS": a}}
        - {func: "b.out(Tensor x)", dispatch: {CPU: b, SparseMPS: b}}
        - {func: "b(Tensor x)"}
        - {func: "c(Tensor x)"}
    """)
    expected = {"a": "k", "a.out": "k", "b.out": "m", "b": "d", "c": "c"}
    assert generate_mps_table.supports(entries) == expected
