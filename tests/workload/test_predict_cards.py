"""Predictions for NVIDIA and AMD cards. No card ran these calls."""

import pytest

from devcheck.model.device import Device, Stack
from devcheck.model.report import Report
from devcheck.model.result import Result
from devcheck.model.workload import COMPILED_REGION, Omission
from devcheck.render import render
from devcheck.workload.file import load_workload
from devcheck.workload.predict import predict
from tests.support.in_process import run_in_process
from tests.workload.tracing import VERSION_1, call, site, tensor, trace, workload_of

X = tensor(32, 32)
GIB = 2**30


def product(op, dtype, right=None, *, rows=32, inner=32, scale="float32", row_major=False):
    other = tensor(inner, 32, dtype=right or dtype, strides=None if row_major else (1, inner))
    scales = dict.fromkeys(("scale_a", "scale_b"), tensor(dtype=scale)) if "scaled" in op else {}
    return call(op, X, self=tensor(rows, inner, dtype=dtype), mat2=other, **scales)


def attention(dtype="float16", *backends, head=64, keys=16, **options):
    query, key = tensor(1, 2, 16, head, dtype=dtype), tensor(1, 2, keys, head, dtype=dtype)
    forced = {"backends": backends} if backends else {}
    return call(
        "scaled_dot_product_attention", query=query, key=key, value=key, **forced, **options
    )


def outcome(signature, target):
    (result,) = predict(workload_of(signature), str(target)).results
    return result.status


OCP, FNUZ = (product("_scaled_mm", f"float8_e4m3{kind}") for kind in ("fn", "fnuz"))
CAST = call("_to_copy", tensor(4, dtype="float8_e4m3fn"), self=tensor(4))
SPARSE = call("mm", X, self=tensor(32, 32, dtype="bfloat16", layout="sparse_csr"), mat2=X)


@pytest.mark.parametrize(
    ("signature", "runs_on", "fails_on"),
    [
        (product("mm", "bfloat16"), "T4 V100 A100 V520", ""),
        (product("mm.dtype", "bfloat16"), "A10", "T4"),
        (product("mm", "int64"), "", "H100 MI300X"),
        (CAST, "T4 A100 MI210", ""),
        (OCP, "L4 H100 5090 MI355X 9070", "T4 A100 3090 MI300X MI210 7900XTX 9070@2.9"),
        (FNUZ, "MI300X", "H100 MI355X 9070"),
        (product("_scaled_mm", "float8_e5m2"), "", "H100"),
        (product("_scaled_mm", "float8_e5m2", "float8_e4m3fn"), "H100", ""),
        (product("_scaled_mm", "float8_e4m3fn", scale="float8_e8m0fnu"), "B200 MI355X", "H100"),
        (product("_scaled_mm", "float8_e4m3fn", inner=24), "", "H100"),
        (product("_scaled_mm", "float8_e4m3fn", row_major=True), "", "H100"),
        (product("_scaled_grouped_mm", "float8_e4m3fn"), "H100 B200", "L4 5090 7900XTX"),
        (product("_grouped_mm", "bfloat16"), "A100 MI300X H100@2.8", "A100@2.8"),
        (product("_int_mm", "int8"), "T4 A100 MI300X", "P100 T4@2.3"),
        (product("_int_mm", "int8", rows=16), "", "A100"),
        (product("_weight_int4pack_mm", "bfloat16"), "A100 MI210", "T4 MI100 6800"),
        (call("histogram.bin_ct", X, self=X), "", "A100 MI300X"),
        (call("nonzero_static", X, self=X), "A100@2.6", "A100@2.5"),
        (SPARSE, "A100", "T4"),
        (attention("bfloat16"), "T4 P100 6800", ""),
        (attention("float16", "flash"), "A100 4090 MI300X 7900XTX", "T4 V100 6800 7800XT"),
        (attention("float32", "flash"), "", "H100"),
        (attention("float16", "flash", attn_mask=X), "", "H100"),
        (attention("float16", "flash", head=320), "", "H100"),
        (attention("float16", "flash", keys=8, is_causal=True), "", "H100"),
        (attention("float16", "flash", head=200, requires_grad=True), "A100", "3090 5090"),
        (attention("float16", "flash", head=200, requires_grad=False), "3090", ""),
        (attention("float16", "flash", "efficient", attn_mask=X), "T4 H100", "6800"),
        (attention("bfloat16", "flash", "efficient"), "A10", "T4"),
        (attention("bfloat16", "flash", "math"), "T4", ""),
        (attention("float16", "efficient", head=20), "P100", "T4"),
        (attention("float16", "cudnn"), "H100", "T4 MI300X"),
    ],
)
def test_what_each_card_does_with_a_call(signature, runs_on, fails_on):
    expected = dict.fromkeys(runs_on.split(), "likely")
    expected |= dict.fromkeys(fails_on.split(), "unsupported")
    assert {card: outcome(signature, card) for card in expected} == expected


@pytest.mark.parametrize(
    ("signature", "target"),
    [
        (call("mkldnn_rnn_layer", X, input=X), "T4"),
        (call("abs", X, self=tensor(4, dtype="float8_e4m3fn")), "H100"),
        (attention("float16", "cudnn", head=256), "H100"),
        (attention("float16", "cudnn", dropout_p=0.1), "H100"),
        (attention("float16", "efficient", head=20), "MI300X"),
        (attention("float16", "efficient", attn_mask=X), "MI300X"),
        (call("scaled_dot_product_attention", query=1), "H100"),
        (call("neg", X, self=X), "T4@9.0"),
    ],
)
def test_what_the_tables_cannot_tell_is_unknown(signature, target):
    assert outcome(signature, target) == "unknown"


def test_ops_that_fail_for_one_reason_are_one_finding():
    calls = [product(op, "int64") for op in ("mm", "bmm")]
    (finding,) = predict(workload_of(*calls), "T4").findings
    assert finding.message.startswith("mm and bmm are expected to fail")


def test_calls_of_which_nothing_is_known_share_a_line():
    calls = [call(f"new_op_{number}", X, self=X) for number in range(30)]
    text = render(predict(workload_of(*calls), "T4"), "text")
    assert "and 25 more" in text and len(text.splitlines()) < 15


def test_what_is_only_slower_is_a_note():
    report = predict(workload_of(product("mm", "bfloat16"), attention("bfloat16")), "T4")
    notes = " ".join(report.verdict.notes)
    assert report.verdict.passed and not report.findings
    assert "emulates it" in notes and "no fused kernel" in notes


@pytest.mark.parametrize(
    ("traced", "target", "severity", "advice"),
    [
        ("2.14.1+cu130", "V100", "error", "torch==2.14.*' --index-url https://download.pytorch.org/whl/cu126"),
        ("2.5.1+cu124", "5090", "error", "whl/cu130"),
        ("2.14.1+cpu", "V100", "warning", "whl/cu126"),
        ("2.14.1+cu130", "K80", "error", "torch==2.7.*"),
        ("2.13.0+cpu", "V520", "error", "There is no good fix"),
        ("2.13.0+rocm7.2", "6700XT", "error", "HSA_OVERRIDE_GFX_VERSION=10.3.0"),
        ("2.13.0+cpu", "6700XT", "warning", "HSA_OVERRIDE_GFX_VERSION=10.3.0"),
        ("2.13.0+cpu", "cuda@14.0", "warning", "try the newest torch"),
    ],
)  # fmt: skip
def test_a_build_with_no_code_for_the_card(traced, target, severity, advice):
    (finding,) = predict(workload_of(call("neg", X, self=X), torch_version=traced), target).findings
    assert (finding.cause, finding.severity) == ("arch-unsupported", severity)
    assert advice in " ".join(line for f in finding.fixes for line in (f.summary, *f.shell_lines))


@pytest.mark.parametrize(
    ("traced", "target", "said"),
    [
        ("2.14.1+cu126", "V100", "2.14.1, cu126 can drive it"),
        ("2.14.1+cu130", "MI300X", "rocm7.2 can drive it"),
        ("2.5.1", "MI300X", "is not in the tables"),
    ],
)
def test_a_build_that_would_serve_is_a_note(traced, target, said):
    report = predict(workload_of(call("neg", X, self=X), torch_version=traced), target)
    assert not report.findings and said in " ".join(report.verdict.notes)


@pytest.mark.parametrize(
    ("what", "signature", "target", "severities"),
    [
        (COMPILED_REGION, product("mm", "float32"), "P100@2.6", ["error"]),
        (COMPILED_REGION, product("mm", "float32"), "T4", []),
        (COMPILED_REGION, CAST, "A100", ["warning"]),
        (COMPILED_REGION, CAST, "H100", []),
        ("quantized::linear_dynamic", CAST, "H100", ["error"]),
        ("torchvision::nms", CAST, "H100", []),
    ],
)
def test_what_no_signature_describes(what, signature, target, severities):
    workload = workload_of(signature, not_checked=[Omission(what, "", ("app.py:7",))])
    findings = predict(workload, target).findings
    assert [(f.severity, f.sites) for f in findings] == [(s, ["app.py:7"]) for s in severities]


@pytest.mark.parametrize(
    ("gibibytes", "target", "severity", "said"),
    [
        (8, "T4", None, "estimated 8.0 GiB, which fits the 15.0 GiB"),
        (13.5, "T4", "warning", "may not fit"),
        (14.8, "T4", "error", "not expected to fit"),
        (50, "A100", "warning", "Use the card with 80.0 GiB"),
        (50, "A100 40GB", "error", "has 40.0 GiB"),
        (500, "cuda@9.0", None, "estimated 500.0 GiB"),
        (500, "mps", None, "estimated 500.0 GiB"),
    ],
)
def test_whether_it_fits(gibibytes, target, severity, said):
    workload = workload_of(call("neg", X, self=X), peak_memory_bytes=int(gibibytes * GIB))
    report = predict(workload, target)
    expected = [("out-of-memory", severity)] if severity else []
    assert [(each.cause, each.severity) for each in report.findings] == expected
    assert said in " ".join(render(report, "text").split())


def test_the_tables_add_to_a_scan_what_its_probes_cannot_tell(tmp_path):
    card = Device("cuda:0", "torch", "Tesla T4", False, "cuda", capability="7.5", memory_bytes=GIB)
    name = "scaled_dot_product_attention"
    results = [Result("cuda:0", name, name, "pass", dtype="float16")]
    scan = Report(devices=[card], stacks=[Stack("torch", version="2.13.0+cu130")], results=results)
    path = tmp_path / "t4.json"
    path.write_text(render(scan, "json"))
    calls = attention(), attention("float16", "flash"), OCP, call("neg", X, self=X)
    assert [outcome(each, path) for each in calls] == ["likely", *["unsupported"] * 2, "unknown"]
    (finding,) = predict(workload_of(calls[0], peak_memory_bytes=GIB), str(path)).findings
    assert (finding.cause, finding.severity) == ("out-of-memory", "error")


@pytest.mark.parametrize(("target", "code"), [("NVIDIA A100-SXM4-80GB", 0), ("V520", 1)])
def test_the_command_takes_a_cards_name(capfd, target, code):
    done = run_in_process(capfd, "predict", VERSION_1, "--target", target)
    assert (done.returncode, "It is expected to fail" in done.stdout) == (code, bool(code))


@pytest.mark.slow
def test_a_program_that_picks_its_attention_and_its_compiler(tmp_path):
    program = "chosen_attention.py"
    done, _ = trace(tmp_path / "w.json", program, "cuda", options=["--on-cpu"])
    assert done.returncode == 0, done.stderr
    workload = load_workload(tmp_path / "w.json")

    def failing(target):
        errors = [f for f in predict(workload, target).findings if f.code == "op-unsupported"]
        return {line for each in errors for line in each.sites}

    def lines(*comments):
        return {site(program, comment) for comment in comments}

    assert failing("A100") == set()
    assert failing("T4") == lines("flash", "autocast")
    assert failing("P100") == lines("flash", "autocast", "compiled")
    assert failing("RX 6800") == lines("flash", "autocast", "efficient")
    assert failing("mps@2.13") == lines("frozen")


def test_attention_that_is_refused_is_not_also_said_to_run_as_plain_products():
    def notes(*signatures):
        return " ".join(predict(workload_of(*signatures), "T4").verdict.notes)

    assert "plain products" in notes(attention("bfloat16"))
    assert "plain products" not in notes(attention("bfloat16"), attention("bfloat16", "flash"))


def test_float8_on_a_mac():
    assert [outcome(CAST, f"mps@{each}") for each in ("2.7", "2.14")] == ["unsupported", "unknown"]
