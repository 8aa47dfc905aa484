"""The gate's behaviour as one table: a report and options give an exit code, in every format."""

import json
from dataclasses import dataclass

import pytest

from devcheck.model.failure import Failure
from devcheck.model.report import WorkloadSummary
from devcheck.render import FORMATS
from tests.support.in_process import run_in_process
from tests.support.reports import (
    CASES,
    CORE_PROBES,
    EDGE,
    cpu,
    cuda,
    failing,
    finding,
    llvmpipe,
    report,
    result,
    save,
    vulkan_gpu,
)


@dataclass
class Row:
    name: str
    scan: object
    options: str
    code: int
    # What a reason must say when it fails, or a note when it passes.
    says: str = ""
    policy: str = ""
    baseline: object = None


def on_gpu(case, status):
    return report(cpu(), cuda(), statuses={("cuda:0", case): status})


def on_edge(status):
    return report(cpu(), cuda(), vulkan_gpu(), statuses={("cuda:0", EDGE): status})


def skipped_on(device):
    return {(device, case): "skipped" for case in CASES}


def with_workload(status, *, cut_short=False, findings=()):
    results = [*report(cpu(), llvmpipe()).results, result("cpu", "mm", status, sites=["a.py:3"])]
    scope = {"workload": WorkloadSummary("app", 1, cut_short)}
    return report(cpu(), llvmpipe(), results=results, scope=scope, findings=list(findings))


def with_finding(*scanned, severity="error", **fields):
    return report(*scanned, findings=[finding(severity, **fields)])


NO_GPU = report(cpu(), llvmpipe())
GPU = report(cpu(), cuda(), vulkan_gpu())
TWO_GPUS = report(cpu(), cuda(0), cuda(1))
WRONG = failing(cpu(), cuda(), vulkan_gpu(), on="cuda:0")
CRASH = failing(cpu(), cuda(), vulkan_gpu(), on="cuda:0", status="crash")
WRONG_TWICE = failing(cpu(), cuda(), vulkan_gpu(), on="cuda:0", cases=["repeat", "layer_norm"])
WRONG_VULKAN = failing(cpu(), cuda(), vulkan_gpu(), on="vulkan:0")
WRONG_CONV = failing(cpu(), cuda(), vulkan_gpu(), on="cuda:0", cases=[EDGE], severity="warning")
NO_FLOAT64 = on_gpu("float64:dtype=float64", "unsupported")
PARTIAL = report(cpu(), cuda(), partial=True)
NARROWED = report(cpu(), cuda(), cases=["repeat"], scope={"probes": ["repeat"]})
CPU_SELECTED = report(cpu(), cuda(selected=False), scope={"devices": ["cpu"]})
BAD_ICD = with_finding(cpu(), cuda(), runtimes=["opencl"], message="Driver a.icd 1.2 crashed.")
CPU_WHEEL = with_finding(cpu(), vulkan_gpu(), runtimes=["torch"], code="cpu-only-torch")
UNUSABLE = report(cpu(), cuda(failure=Failure("error", "canary", "no kernel image")))
UNUSABLE_FOUND = with_finding(*UNUSABLE.devices, devices=["cuda:0"])
UNREPORTED = report(
    cpu(), cuda(), statuses={("cuda:0", "repeat"): "wrong"}, findings=BAD_ICD.findings
)
LISTED_TWICE = report(results=[result("cpu", "conv2d", "wrong"), *report().results])
NO_COMPILER = report(
    results=[result("cpu", "repeat"), result("cpu", "compile", "skipped", missing="C compiler")],
    findings=[finding("warning", "tool-missing", devices=["cpu"], cases=["compile"])],
    scope={"probes": ["repeat", "compile"]},
)
WORKLOAD_FINDING = finding(runtimes=["torch"], devices=["cpu"], cases=["mm"], sites=["a.py:3"])

FINDINGS = [
    Row("no GPU passes, and says so", NO_GPU, "", 0, "This machine has no GPU"),
    Row("an error fails", WRONG, "", 1, "wrong-values"),
    Row("a warning passes", WRONG_CONV, "", 0),
    Row("a warning fails when asked", WRONG_CONV, "--fail-on warning", 1, "wrong-values"),
    Row("info never fails", with_finding(severity="info"), "--fail-on warning", 0),
    Row("a core failure without a finding", on_gpu("repeat", "crash"), "", 1, "fail on cuda:0"),
    Row(
        "the same on llvmpipe",
        report(llvmpipe(), statuses={("vulkan:0", "repeat"): "wrong"}),
        "",
        0,
    ),
    Row("no finding, and ordinary", on_gpu("conv2d", "crash"), "", 1, "fail on cuda:0"),
    Row("no finding, and an edge", on_gpu(EDGE, "crash"), "", 0),
    Row("the same at warning", on_gpu(EDGE, "crash"), "--fail-on warning", 1, "1 crash"),
    Row("behind another stack's error", UNREPORTED, "--require cpu", 1, "fail on cuda:0"),
    Row("never lets an error pass", WRONG, "--fail-on never", 0, "lets pass"),
]
COVERAGE = [
    Row("no case", report(cases=[]), "--fail-on never", 1, "No case ran"),
    Row("all skipped", report(statuses=skipped_on("cpu")), "", 1, "No case ran"),
    Row("partial", PARTIAL, "--fail-on never", 1, "partial"),
    Row("no such --device", report(scope={"devices": ["cpu", "mps"]}), "", 1, "--device mps"),
    Row(
        "nothing ran on a --device",
        report(cpu(), cuda(), statuses=skipped_on("cuda:0"), scope={"devices": ["cpu", "cuda"]}),
        "--require cpu --fail-on never",
        1,
        "--device cuda: no case ran",
    ),
    Row("an idle device", report(cpu(), cuda(), statuses=skipped_on("cuda:0")), "", 1, "on cuda:0"),
    Row(
        "a probe that one stack lacks",
        report(cpu(), llvmpipe(), results=[result("cpu", "svd")], scope={"probes": ["svd"]}),
        "",
        0,
    ),
    Row("a device left out", CPU_SELECTED, "", 0, "No GPU was tested by --device cpu"),
    Row("a workload passes", with_workload("pass"), "", 0),
    Row("cut short", with_workload("pass", cut_short=True), "--fail-on never", 1, "cut short"),
    Row("a workload not judged", with_workload("skipped"), "--fail-on never", 1, "was judged"),
    Row("a workload refused", with_workload("unsupported"), "", 1, "workload fails on cpu"),
    Row(
        "a workload gates on any stack",
        with_workload("wrong", findings=[WORKLOAD_FINDING]),
        "--require vulkan",
        1,
        "some-fault",
    ),
]
REQUIRE = [
    Row("gpu", GPU, "--require gpu", 0, "met by torch and wgpu"),
    Row("software is no gpu", NO_GPU, "--require gpu", 1, "a software device is not a GPU"),
    Row("software meets its kind", NO_GPU, "--require vulkan --require cpu", 0, "met by wgpu"),
    Row("each must be met", NO_GPU, "--require cpu --require cuda", 1, "Required cuda"),
    Row("an absent id", GPU, "--require cuda:1", 1, "no such device"),
    Row("never is no excuse", WRONG, "--require cuda --fail-on never", 1, "1 wrong (repeat)"),
    Row("a refusal is no failure", NO_FLOAT64, "--require cuda", 0),
    Row("a wrong edge", WRONG_CONV, "--require cuda", 1, "cuda:0 fails probes"),
    Row("the same elsewhere", WRONG_CONV, "--require cpu", 0),
    Row("an edge raises", on_gpu(EDGE, "error"), "--require cuda", 0),
    Row(
        "a wrong edge on one card of two",
        report(cuda(0), cuda(1), statuses={("cuda:1", EDGE): "wrong"}),
        "--require cuda",
        1,
        "required cuda:1",
    ),
    Row(
        "a wrong edge on llvmpipe",
        report(llvmpipe(), statuses={("vulkan:0", EDGE): "wrong"}),
        "--require vulkan",
        0,
    ),
    Row("a core op falls back", on_gpu("repeat", "cpu-fallback"), "--require cuda", 0),
    Row("a skipped core case", on_gpu("repeat", "skipped"), "--require cuda", 1, "1 skipped"),
    Row(
        "all refused",
        report(cuda(), statuses={("cuda:0", case): "unsupported" for case in CASES}),
        "--require cuda",
        1,
        "passed no core case",
    ),
    Row("narrowed by --probe", NARROWED, "--require cuda", 1, "missing: layer_norm, float64"),
    Row(
        "narrowed to cases", report(scope={"probes": ["*:dtype=*"]}), "--require cpu", 1, "in full"
    ),
    Row("selected, but in full", report(scope={"probes": CORE_PROBES}), "--require cpu", 0),
    Row("narrowed by --device", CPU_SELECTED, "--require gpu", 1, "left out by --device"),
    Row("unusable", UNUSABLE, "--require cuda", 1, "no kernel image"),
    Row("partial though met", PARTIAL, "--require cuda", 1, "partial"),
    Row("another stack's fault", WRONG_VULKAN, "--require cuda", 0, "Not gating"),
    Row("a bystander's driver", BAD_ICD, "--require gpu", 0, "Not gating"),
    Row("the same stack's fault", WRONG, "--require cpu", 1, "wrong-values"),
    Row("the machine's fault", with_finding(cuda()), "--require cuda", 1, "some-fault"),
    Row("Vulkan does not hide torch", CPU_WHEEL, "--require gpu", 1, "cpu-only-torch"),
    Row("unless wgpu is named", CPU_WHEEL, "--require wgpu:gpu", 0, "met by wgpu"),
    Row("torch:gpu", CPU_WHEEL, "--require torch:gpu --fail-on never", 1, "Required torch:gpu"),
]
BASELINE = [
    Row("its own failures", WRONG, "--require cuda", 0, "Waived", baseline=WRONG),
    Row("a regression", WRONG, "--fail-on never", 1, "fails on cuda:0", baseline=GPU),
    Row("a mild regression", WRONG_CONV, "", 1, "conv2d", baseline=GPU),
    Row("now refused", NO_FLOAT64, "", 1, "1 unsupported", baseline=report(cpu(), cuda())),
    Row("a failure beside a pass", LISTED_TWICE, "", 1, "1 wrong (conv2d)", baseline=report()),
    Row("a refusal is now wrong", WRONG_CONV, "", 1, "Worse", baseline=on_edge("unsupported")),
    Row("a crash is now wrong", WRONG_CONV, "", 0, baseline=on_edge("crash")),
    Row("unusable there too", UNUSABLE_FOUND, "", 1, "some-fault", baseline=UNUSABLE_FOUND),
    Row(
        "most of the core fails there too", WRONG_TWICE, "", 1, "wrong-values", baseline=WRONG_TWICE
    ),
    Row("fixed", GPU, "", 0, baseline=WRONG),
    Row("one more failure", WRONG_TWICE, "", 1, "layer_norm", baseline=WRONG),
    Row("another kind of failure", CRASH, "", 1, "wrong-values", baseline=WRONG),
    Row("a missing case", on_gpu("conv2d", None), "", 1, "did not run", baseline=report(cuda())),
    Row("now skipped", on_gpu("conv2d", "skipped"), "", 1, "did not run", baseline=report(cuda())),
    Row("a missing device", report(cpu(), cuda()), "", 1, "cuda:1", baseline=TWO_GPUS),
    Row("one more device", TWO_GPUS, "", 0, baseline=report(cpu(), cuda())),
    Row("another model", report(cuda(name="T4")), "", 1, "is missing", baseline=report(cuda())),
    Row("another card", report(cuda(driver="590", uuid="b")), "", 0, baseline=report(cuda())),
    Row(
        "renumbered, with a newer driver",
        failing(vulkan_gpu(), llvmpipe(1, name="llvmpipe (LLVM 19.1.7, 256 bits)"), on="vulkan:1"),
        "",
        0,
        baseline=failing(llvmpipe(0), on="vulkan:0"),
    ),
    Row(
        "the failure moved to another card",
        failing(cuda(0), cuda(1), on="cuda:1"),
        "",
        1,
        "fails on cuda:1",
        baseline=failing(cuda(0), cuda(1), on="cuda:0"),
    ),
    Row(
        "a known bad driver, upgraded",
        with_finding(cpu(), cuda(), runtimes=["opencl"], message="Driver a.icd 1.3 crashed."),
        "",
        0,
        baseline=BAD_ICD,
    ),
    Row(
        "a different bad driver",
        with_finding(cpu(), cuda(), runtimes=["opencl"], message="Driver b.icd 1.2 crashed."),
        "",
        1,
        "b.icd",
        baseline=BAD_ICD,
    ),
    Row(
        "more severe now",
        with_finding(),
        "",
        1,
        "some-fault",
        baseline=with_finding(severity="info"),
    ),
    Row("another stack regressed", WRONG_VULKAN, "--require cuda", 0, "Not gating", baseline=GPU),
    Row("no excuse for no GPU", NO_GPU, "--require gpu", 1, "Required gpu", baseline=NO_GPU),
    Row("a partial baseline", GPU, "", 2, "is partial", baseline=PARTIAL),
    Row("an empty baseline", GPU, "", 2, "no case ran", baseline=report(cases=[])),
]


def needs(scan, entry, code, says=""):
    return Row(entry, scan, "", code, says, policy=f"devices: [{{{entry}}}]")


def waives(scan, entry, code, says="", options="--require cuda", baseline=None):
    return Row(entry, scan, options, code, says, f"waivers: [{{{entry}, reason: Known}}]", baseline)


POLICY = [
    needs(TWO_GPUS, "kind: cuda, count: 2", 0, "2 x cuda"),
    needs(GPU, "kind: gpu, count: 2", 1, "only 1 of 2"),
    needs(report(vulkan_gpu(0), vulkan_gpu(1)), "kind: vulkan, count: 2", 1, "only 1 of 2"),
    needs(GPU, "kind: cuda, memory: 80 GiB", 0),
    needs(GPU, "kind: cuda, memory: 86GB", 1, "has 80.0 GiB"),
    needs(GPU, "kind: vulkan, memory: 1 GB", 1, "unknown"),
    needs(GPU, "kind: cuda, capability: 8.0", 0),
    needs(GPU, "kind: cuda, capability: 10.0", 1, "has capability 9.0"),
    needs(report(cuda(capability="gfx1100")), "kind: gpu, capability: 8.0", 1, "gfx1100"),
    needs(report(cuda(capability="gfx90a:xnack-")), "kind: gpu, capability: gfx90a", 0),
    needs(GPU, "kind: cuda, driver: 550", 0),
    needs(GPU, "kind: cuda, driver: '>=550,<580'", 1, "has driver 580.65.06"),
    needs(report(llvmpipe(driver="Mesa 22.3.6 (LLVM 15.0.6)")), "kind: vulkan, driver: 22.3", 0),
    needs(GPU, "kind: cuda, torch: 2.9", 0),
    needs(GPU, "kind: cuda, torch: 2.20", 1, "has torch 2.13.0"),
    needs(GPU, "kind: cuda, torch: ==2.13.0+cu126", 1, "has torch 2.13.0+cu130"),
    needs(NO_GPU, "kind: vulkan, driver: 1", 1, "has driver unknown"),
    needs(GPU, "kind: cuda, probes: ['conv*'], dtypes: [float16, float64]", 0),
    needs(WRONG_CONV, "kind: cuda, probes: [conv2d]", 1, "fails probe conv2d"),
    needs(on_gpu("conv2d", "cpu-fallback"), "kind: cuda, probes: [conv2d]", 1, "cpu-fallback"),
    needs(on_gpu("conv2d", "skipped"), "kind: cuda, probes: [conv2d]", 1, "1 skipped"),
    needs(GPU, "kind: cuda, probes: [svd]", 1, "was not tested with probe svd"),
    needs(
        report(scope={"probes": [*CORE_PROBES, "conv2d"]}),
        "kind: cpu, probes: ['conv*']",
        1,
        "narrowed",
    ),
    needs(report(scope={"level": "quick"}), "kind: cpu, probes: ['*_norm']", 1, "narrowed"),
    needs(report(scope={"level": "quick"}), "kind: cpu, probes: [layer_norm]", 0),
    needs(
        report(scope={"probes": [*CORE_PROBES, "conv?"]}),
        "kind: cpu, probes: [conv*]",
        1,
        "narrowed",
    ),
    needs(NO_FLOAT64, "kind: cuda, dtypes: [float64]", 1, "fails dtype float64"),
    needs(on_gpu("conv2d", "unsupported"), "kind: cuda, dtypes: [float32]", 0),
    needs(GPU, "kind: cuda, dtypes: [bfloat16]", 1, "was not tested with dtype bfloat16"),
    Row("the CPU does not stand in", NO_FLOAT64, "", 1, "cuda:0 fails", "dtypes: [float64]"),
    Row("for what is required", NO_FLOAT64, "--require cpu", 0, "", "dtypes: [float64]"),
    Row("tested nowhere", GPU, "", 1, "not tested", "probes: [svd]"),
    Row("misspelt", GPU, "", 1, "did you mean 'layer_norm'", "probes: [layernorm]"),
    Row("selectors alone", GPU, "", 1, "Required mps", "devices: [cuda, mps]"),
    Row("tested in part", NARROWED, "", 1, "narrowed the scan", "dtypes: [float32]"),
    Row("tested everywhere", GPU, "", 0, "probe conv2d: met", "probes: [conv2d]"),
    Row("fail_on", WRONG_CONV, "", 1, "wrong-values", "fail_on: warning"),
    Row("the option outranks it", WRONG_CONV, "--fail-on error", 0, "", "fail_on: warning"),
    waives(WRONG, "probe: repeat", 0, "Known"),
    waives(NO_COMPILER, "code: tool-missing", 0, "excused 1 failure", options=""),
    waives(NO_COMPILER, "code: op-raises", 1, "--probe named", options=""),
    waives(WRONG, "code: wrong-values", 0, "Known"),
    waives(WRONG, "case: 'rep*', device: gpu, status: wrong, expires: 2999-01-01", 0, "until"),
    waives(WRONG, "probe: repeat, expires: 2020-01-01", 1, "wrong-values"),
    waives(WRONG, "probe: repeat, device: cpu", 1, "wrong-values"),
    waives(WRONG, "probe: repeat, dtype: float16", 1, "wrong-values"),
    waives(CRASH, "probe: repeat, status: wrong", 1, "wrong-values"),
    waives(WRONG_TWICE, "probe: repeat", 1, "layer_norm"),
    waives(WRONG, "probe: repeat", 0, baseline=GPU),
    waives(GPU, "probe: repeat", 0, "matches nothing"),
    waives(BAD_ICD, "code: some-fault", 0, "Known", options=""),
    waives(BAD_ICD, "code: some-fault, device: cuda", 1, "some-fault", options=""),
    waives(on_gpu("repeat", "skipped"), "probe: repeat", 1, "1 skipped"),
]
BAD_INPUT = [
    Row("a selector", GPU, "--require cdua", 2, "did you mean 'cuda'"),
    Row("a threshold", GPU, "--fail-on warn", 2, "did you mean 'warning'"),
    Row("no policy", GPU, "--policy absent.yaml", 2, "cannot read the policy absent.yaml"),
    Row("no baseline", GPU, "--baseline absent.json", 2, "cannot read the baseline absent.json"),
    Row("a policy", GPU, "", 2, "policy.yaml:1: unknown key", policy="device: []"),
]


ROWS = [*FINDINGS, *COVERAGE, *REQUIRE, *BASELINE, *POLICY, *BAD_INPUT]
FIRST_OF_EACH_CODE = {row.code: row for row in reversed(ROWS)}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_exit_code(row, tmp_path, capfd):
    arguments = ["show", save(row.scan, tmp_path / "scan.json"), *row.options.split()]
    if row.policy:
        (tmp_path / "policy.yaml").write_text(row.policy)
        arguments += ["--policy", tmp_path / "policy.yaml"]
    if row.baseline:
        arguments += ["--baseline", save(row.baseline, tmp_path / "baseline.json")]

    # The formats take turns at the other rows.
    turn = list(FORMATS)[ROWS.index(row) % len(FORMATS)]
    formats = FORMATS if row is FIRST_OF_EACH_CODE[row.code] else {"json", turn}
    runs = {format: run_in_process(capfd, *arguments, "--format", format) for format in formats}

    done = runs["json"]
    assert {run.returncode for run in runs.values()} == {row.code}, done.stdout + done.stderr
    if row.code == 2:
        assert (done.stdout, done.stderr.count("\n")) == ("", 1)
        assert row.says in done.stderr
    else:
        verdict = json.loads(done.stdout)["verdict"]
        assert verdict["passed"] == (row.code == 0) == (not verdict["reasons"])
        assert row.says in "\n".join(verdict["notes" if verdict["passed"] else "reasons"])
