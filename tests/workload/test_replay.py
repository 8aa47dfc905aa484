import dataclasses
import json
import math
from unittest import mock

import pytest
from msgspec.structs import replace

from devcheck import api
from devcheck.catalogue.fallbacks import fallback_trials
from devcheck.catalogue.prepare import prepare
from devcheck.gate import judge, load_gate_options
from devcheck.model.workload import Argument, Omission
from devcheck.workload.file import load_workload, save_workload
from devcheck.workload.replay import plan_workload, shrink
from tests.support import plants
from tests.support.cli import devcheck, scan
from tests.support.fallbacks import try_own_fallbacks
from tests.support.in_process import run_in_process
from tests.workload.tracing import (
    VERSION_1,
    call,
    recorded_site,
    replayed,
    tensor,
    trace,
    workload_of,
)

FLOAT64_REFUSED = """
for op in ("cumprod", "linspace.out"):
    @plant(op)
    def _(real, *args, **options):
        if options.get("out", args[0]).dtype == torch.float64:
            raise TypeError("the framework doesn't support float64")
        return real(*args, **options)
"""
# In every dtype, so that torch on the CPU cannot serve as the reference.
WRONG = {
    "native_batch_norm": "batch_norm",
    "native_batch_norm_backward": "batch_norm_backward",
    "native_group_norm": "group_norm",
    "native_layer_norm_backward": "layer_norm_backward",
    "_scaled_dot_product_flash_attention_for_cpu": "scaled_dot_product_attention",
    "gelu_backward": "gelu_backward",
    "upsample_bilinear2d": "upsample_bilinear2d",
    "avg_pool2d_backward": "avg_pool2d_backward",
    "max_pool2d_with_indices_backward": "max_pool2d_backward",
    "grid_sampler_2d": "grid_sample",
    "nll_loss_forward": "nll_loss",
    "_softmax": "softmax",
    "_fft_r2c": "_fft_r2c",
    "addmm": "addmm",
    "cumsum": "cumsum",
    "hardswish_backward": "hardswish_backward",
    "huber_loss": "huber_loss",
    "linalg_qr": "linalg_qr",
    "_linalg_solve_ex": "_linalg_solve_ex",
    "_linalg_svd": "_linalg_svd",
}
# NumPy has no answer for this one.
UNJUDGED = "special_bessel_j0"
SLIGHTLY_WRONG = f"""
for op in {[*WRONG, UNJUDGED]}:
    @plant(op)
    def _(real, *args, **options):
        result = real(*args, **options)
        first = result[0] if isinstance(result, (tuple, list)) else result
        if first is not None and (first.is_floating_point() or first.is_complex()):
            first.mul_(1.01)
        return result

@plant("native_dropout")
def _(real, x, p, train):
    return x.clone(), torch.ones_like(x, dtype=torch.bool)
"""


@pytest.fixture(scope="module")
def variety(tmp_path_factory):
    path = tmp_path_factory.mktemp("replay") / "variety.json"
    done, _ = trace(path, "variety.py", "cpu")
    assert done.returncode == 0, done.stderr
    return path


def plan(workload, whole_shapes=False):
    return plan_workload(workload, whole_shapes=whole_shapes, seed=0)


def plan_every_form(workload, **options):
    """Each call as it is, and shrunk much further."""
    checks, summary = plan_workload(workload, **options)
    with mock.patch.object(shrink, "BUDGET_ELEMENTS", 200):
        tiny, _ = plan_workload(workload, **options)
    assert [check.id for check in tiny] == [check.id for check in checks]
    forms = [dataclasses.replace(c, id=f"{c.id},tiny=1") for c in tiny if "shrunk" in c.note]
    return [*checks, *forms], summary


@pytest.fixture(scope="module")
def healthy(variety):
    with mock.patch("devcheck.workload.replay.plan_workload", plan_every_form):
        return api.scan(workload=variety, devices=["cpu"], probes=["*:*call=*"])


def results_of(report, last_axis):
    return [r for r in report.results if r.case.rpartition(",")[2].startswith(last_axis)]


@pytest.mark.parametrize("form", ["call", "tiny"])
def test_a_healthy_torch_raises_no_alarm(healthy, form):
    results = results_of(healthy, form)
    assert [(r.case, r.detail) for r in results if r.status not in ("pass", "skipped")] == []
    planned = healthy.scope.workload.signatures if form == "call" else len(results)
    assert sum(result.status == "pass" for result in results) >= 0.95 * planned > 300
    assert healthy.verdict.passed


def test_every_fallback_gives_the_right_answer_and_gradient(variety):
    checks, _ = plan(load_workload(variety))
    tried = list(try_own_fallbacks(checks))
    # The CPU has no efficient attention.
    assert [each for each in tried if each.fault and "efficient" not in each.name] == []
    assert len({each.case.partition(":")[0] for each in tried}) > 60


def test_errors_of_one_percent_are_caught(variety, tmp_path):
    caught = {*WRONG.values(), "dropout"}
    chosen = [word for probe in (*caught, UNJUDGED) for word in ("--probe", f"{probe}:*call=*")]
    variables = plants.planted(tmp_path, SLIGHTLY_WRONG)
    exit_code, report = scan("--workload", variety, "--device", "cpu", *chosen, env=variables)
    single = [r for r in replayed(report) if r["dtype"] == "float32"]
    assert exit_code == 1
    assert {r["probe"] for r in single if r["status"] == "wrong"} == caught
    assert [r["status"] for r in single if r["probe"] == UNJUDGED] == ["skipped"]


@pytest.fixture(scope="module")
def faulty_replay(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faulty_replay")
    variables = plants.planted(folder, *plants.FOUR_FAULTS, FLOAT64_REFUSED)
    path = folder / "report.json"
    arguments = ("--workload", VERSION_1, "--device", "cpu", "--probe", "*:*call=*", "-o", path)
    done = devcheck("scan", *arguments, env=variables)
    assert done.returncode == 1, done.stderr
    return done.stdout, json.loads(path.read_text()), path


@pytest.mark.parametrize(
    ("probe", "status", "fallback"),
    [
        ("index.Tensor", "unsupported", "index_select"),
        ("linspace", "unsupported", "float32"),
        ("cumprod", "unsupported", "shifted products"),
        ("scatter", "crash", "index_put"),
        ("layer_norm", "error", "contiguous"),
        ("repeat", "error", "cat"),
    ],
)
def test_one_replay_names_every_failure_at_its_line(faulty_replay, probe, status, fallback):
    text, report, _ = faulty_replay
    (result,) = (each for each in replayed(report) if each["probe"] == probe)
    line = recorded_site(probe)
    assert (result["status"], result["sites"]) == (status, [line])
    assert (result["fallbacks"][0]["name"], result["fallbacks"][0]["verified"]) == (fallback, True)
    assert line in text


def test_no_other_line_is_blamed(faulty_replay):
    blamed = {s for r in replayed(faulty_replay[1]) if r["status"] != "pass" for s in r["sites"]}
    probes = ("index.Tensor", "linspace", "cumprod", "scatter", "layer_norm", "repeat")
    assert blamed == {recorded_site(probe) for probe in probes}


def test_a_replayed_failure_has_a_reproducer(faulty_replay, capfd):
    _, report, path = faulty_replay
    case = next(each["case"] for each in replayed(report) if each["probe"] == "scatter")
    done = run_in_process(capfd, "repro", path, case, "--device", "cpu")
    assert "torch.ops.aten.scatter.src(" in done.stdout


def test_large_shapes_shrink_and_keep_their_layout():
    view = tensor(4096, 2048, strides=(1, 8192), offset=3)
    workload = workload_of(call("sin", tensor(4096, 2048), self=view))
    ((small,), _), ((whole,), _) = plan(workload), plan(workload, whole_shapes=True)
    (x,) = small.operands
    assert math.prod(x.shape) <= shrink.BUDGET_ELEMENTS
    assert (x.strides, x.offset) == ((1, 2 * x.shape[0]), 3)
    assert "shrunk" in small.note
    assert (whole.operands[0].shape, whole.note, whole.id) == (view.shape, "", small.id)


def test_a_call_that_makes_float64_has_a_fallback():
    (check,) = (c for c in plan(load_workload(VERSION_1))[0] if c.probe == "linspace")
    sources = [c.job.program.source for c in fallback_trials(prepare(check), "mps", uploaded=True)]
    assert "dtype=torch.float32" in sources[0]


@pytest.mark.parametrize(
    ("signature", "reason"),
    [
        (call("mm", tensor(2, 2), self=tensor(2, 2, layout="sparse_coo")), "sparse_coo"),
        (call("neg", tensor(2), self=tensor(2, dtype="complex32")), "complex32"),
        (call("an_op_of_tomorrow", tensor(2), self=tensor(2)), "not an op of any"),
        (replace(call("neg", self=tensor(2)), outputs=None), "the program handled"),
    ],
)
def test_what_is_not_replayed_is_listed_with_its_reason(signature, reason):
    checks, summary = plan(workload_of(signature))
    assert checks == []
    assert reason in summary.not_checked[0]
    assert "app.py:1" in summary.not_checked[0]


def test_a_workload_with_no_judged_case_or_cut_short_passes_no_gate(tmp_path):
    path = tmp_path / "w.json"
    custom = Omission("mine::twice", "it is a custom op", ("app.py:2",))
    save_workload(workload_of(ending="failed", not_checked=[custom]), path)
    report = api.scan(workload=path, devices=["cpu"], probes=["repeat"])
    reasons = " ".join(judge(report, load_gate_options(None, "never", None, None)).reasons)
    assert "was cut short" in reasons
    assert "No case of the workload" in reasons


def test_what_came_after_the_targets_torch_is_unsupported(tmp_path, old_python):
    x = tensor(1, 2, 4, 8)
    given = {"attn_mask": None, "dropout_p": 0.0, "is_causal": False}
    attention = call("scaled_dot_product_attention", x, query=x, key=x, value=x, **given)
    grouped = (*attention.arguments, Argument("enable_gqa", True, keyword=True))
    newer = replace(attention, arguments=grouped), call("_foreach_rsqrt", x, self=(x,))
    save_workload(workload_of(*newer), tmp_path / "w.json")
    _, report = scan(
        *("--python", old_python, "--workload", tmp_path / "w.json"),
        *("--device", "cpu", "--probe", "*:*call=*"),
    )
    assert [result["status"] for result in replayed(report)] == ["unsupported"] * 2
