"""A scan's fallbacks for planted faults, applied by `devcheck run` and by a shim."""

import json
import os
import subprocess
import sys

import pytest

from tests.run.support import PROGRAMS, near, replacements, run, site
from tests.support import plants
from tests.support.cli import devcheck, environment
from tests.support.in_process import quick_scan, run_in_process
from tests.support.platforms import linux_only
from tests.support.scans import findings
from tests.support.stand_in import CURRENT, mps, stand_in

pytestmark = pytest.mark.slow

TANH_IS_WRONG_IN_HALF = """
@plant("tanh")
def _(real, x):
    return real(x) * 0.5 if x.dtype == torch.float16 else real(x)
"""
SOFTMAX_IS_WRONG_ON_VIEWS = """
@plant("_softmax")
def _(real, x, *args):
    return real(x, *args) if x.is_contiguous() else real(x * 2, *args)
"""
GELUS_SLOPE_IS_WRONG = """
@plant("gelu_backward")
def _(real, *args, **options):
    return real(*args, **options) * 2
"""
SILUS_SLOPE_IS_WRONG = GELUS_SLOPE_IS_WRONG.replace("gelu", "silu")
# The float64 one gives the scan its reference.
HARDSWISH_HAS_NO_SLOPE = """
@plant("hardswish_backward")
def _(real, slope, x):
    if x.dtype != torch.float64:
        raise NotImplementedError("The operator 'aten::hardswish_backward' is not implemented.")
    return real(slope, x)
"""
GROUP_NORMS_SLOPE_RAISES = """
@plant("native_group_norm_backward")
def _(real, *args):
    raise RuntimeError("bad descriptor")
"""
ATAN2_IS_WRONG_IN_HALF = """
@plant("atan2")
def _(real, x, y):
    return real(x, y) * (2 if x.dtype == torch.float16 else 1)
"""
LOG_SOFTMAX_IS_WRONG_IN_SINGLE = """
@plant("_log_softmax")
def _(real, x, *args):
    return real(x, *args) * (2 if x.dtype == torch.float32 else 1)
"""
SOME_CALLS = """
import torch, torch.nn.functional as F
x = torch.arange(6.0).view(2, 3) / 4
F.gelu(x), x.softmax(0), x.tanh()
leaf = x.clone().requires_grad_()
F.gelu(leaf).sum().backward()
F.silu((leaf * 2)[1:], inplace=True).sum().backward()
F.hardswish(leaf).sum().backward()
mixed = x.half().atan2(x + 1), x.half().log_softmax(0, dtype=torch.float32)
assert all(each.dtype == torch.float32 for each in mixed)
written = leaf.half()
squashed = written.tanh()
written += 1
squashed.sum().backward()
results = x.half().tanh(), x.t().softmax(0), leaf.grad, *mixed
print([each.flatten().tolist() for each in results])
"""


def python(*arguments, env=None):
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, env=environment(env), cwd=PROGRAMS, capture_output=True, text=True
    )


def saved(folder, report):
    (folder / "report.json").write_text(json.dumps(report))
    return folder / "report.json"


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    return plants.planted(tmp_path_factory.mktemp("plants"), *plants.FOUR_FAULTS)


@pytest.fixture(scope="module")
def scanned(broken):
    return quick_scan("cpu", probe=plants.CASES_OF_THE_FOUR, env=broken)[1]


@pytest.fixture(scope="module")
def healthy():
    return json.loads(python("fragile.py").stdout)


@pytest.fixture(scope="module")
def fixed(broken, scanned, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fixed")
    return run(folder, "fragile.py", options=["--fixes", saved(folder, scanned)], env=broken)


def test_a_program_with_four_faults_gives_its_healthy_output(fixed, healthy):
    done, report = fixed
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == near(healthy)
    assert (report["kind"], report["verdict"]["passed"]) == ("run", True)
    assert report["verdict"]["notes"] == []


def test_the_summary_says_what_was_replaced_where_and_how_often(fixed):
    done, report = fixed
    replaced = replacements(report)
    assert {what: each["by"] for what, each in replaced.items()} == {
        "scatter": "index_put",
        "layer_norm": "contiguous",
        "index": "index_select",
        "repeat": "cat",
    }
    assert all(each["calls"] > 0 and each["seconds"] > 0 for each in replaced.values())
    [finding] = findings(report, cause="layout-unsupported")
    assert finding["sites"] == [site("fragile.py", "layer_norm")]
    assert "1.norm" in finding["modules"]
    assert f"{replaced['scatter']['calls']} calls" in done.stderr
    assert site("fragile.py", "scatter") in done.stderr


def test_the_shim_alone_does_the_same(broken, scanned, healthy, tmp_path):
    shim = tmp_path / "devcheck_shim.py"
    assert devcheck("shim", saved(tmp_path, scanned), "-o", shim).returncode == 0
    assert "import devcheck" not in shim.read_text()
    paths = os.pathsep.join([broken["PYTHONPATH"], str(tmp_path)])
    done = python("fragile.py", "shim", env={"PYTHONPATH": paths})
    assert json.loads(done.stdout) == near(healthy), done.stderr


def elsewhere(report, *, torch=None, name=None):
    report = json.loads(json.dumps(report))
    report["stacks"][0]["version"] = torch or report["stacks"][0]["version"]
    report["devices"][0]["name"] = name or report["devices"][0]["name"]
    return report


def test_a_shim_does_nothing_where_it_was_not_made_for(broken, scanned, tmp_path, capfd):
    for module, change in {"old": {"torch": "2.3.1"}, "other": {"name": "Other CPU"}}.items():
        report = saved(tmp_path, elsewhere(scanned, **change))
        run_in_process(capfd, "shim", report, "-o", tmp_path / f"{module}.py")
    paths = os.pathsep.join([broken["PYTHONPATH"], str(tmp_path)])
    program = "import old, other, torch; torch.ones(2).repeat(2)"
    assert "Can only repeat" in python("-c", program, env={"PYTHONPATH": paths}).stderr


def test_a_report_is_only_data_and_its_origin_is_named(broken, scanned, tmp_path):
    trap = f"open({str(tmp_path / 'trap')!r}, 'w')"
    report = elsewhere(scanned, torch=f"2.3.1'; {trap} #", name=f'"""\n{trap}\n"""')
    for result in report["results"]:
        result["detail"] = f"\n{trap}\n"
        for fallback in result["fallbacks"]:
            fallback["code"] = trap
        result["fallbacks"].insert(0, {"name": f"x')); {trap} #", "verified": True, "code": trap})
    path = saved(tmp_path, report)
    devcheck("shim", path, "-o", tmp_path / "shim.py")
    program = f"import runpy, torch; runpy.run_path({str(tmp_path / 'shim.py')!r}); "
    program += "print(torch.ones(2).repeat(2).tolist())"
    done, ran = run(tmp_path, "-c", program, options=["--fixes", path], env=broken)
    assert done.stdout == "[1.0, 1.0, 1.0, 1.0]\n"
    assert not (tmp_path / "trap").exists()
    notes = " ".join(ran["verdict"]["notes"])
    assert "from another torch" in notes
    assert "from another device" in notes


def test_wrong_values_are_replaced_only_in_the_calls_that_would_have_them(tmp_path):
    faults = (TANH_IS_WRONG_IN_HALF, SOFTMAX_IS_WRONG_ON_VIEWS, GELUS_SLOPE_IS_WRONG)
    faults += (SILUS_SLOPE_IS_WRONG, HARDSWISH_HAS_NO_SLOPE)
    faults += (ATAN2_IS_WRONG_IN_HALF, LOG_SOFTMAX_IS_WRONG_IN_SINGLE)
    env = plants.planted(tmp_path / "plants", *faults)
    probes = ["tanh", "softmax", "gelu:form=backward", "gelu:dtype=float16", "log_softmax"]
    probes += ["silu:form=backward", "hardswish:form=backward", "atan2:dtype=float16"]
    scan = devcheck("scan", "--full", "--device", "cpu", *(f"--probe={p}" for p in probes),
                    "-o", tmp_path / "report.json", env=env)  # fmt: skip
    assert scan.returncode == 1, scan.stderr
    options = ["--fixes", tmp_path / "report.json"]
    done, report = run(tmp_path, "-c", SOME_CALLS, options=options, env=env)
    assert json.loads(done.stdout) == near(json.loads(python("-c", SOME_CALLS).stdout))
    calls = {what: each["calls"] for what, each in replacements(report).items()}
    ops = ["tanh", "softmax", "gelu", "silu", "hardswish", "atan2", "log_softmax"]
    assert calls == dict.fromkeys(ops, 1) | {"tanh": 2}


@pytest.mark.extended
def test_an_error_in_a_workloads_backward_pass_is_fixed_in_the_forward_one(tmp_path):
    program = """if True:
        import torch
        leaf = torch.arange(12.0).view(1, 4, 3).requires_grad_()
        torch.group_norm(leaf, 2)[0, 0].sum().backward()
        print(leaf.grad.tolist())
    """
    workload, scan = tmp_path / "workload.json", tmp_path / "report.json"
    healthy = devcheck("trace", "-o", workload, "--", sys.executable, "-c", program)
    env = plants.planted(tmp_path / "plants", GROUP_NORMS_SLOPE_RAISES)
    devcheck("scan", "--device", "cpu", "--workload", workload, "-o", scan, env=env)
    done, _ = run(tmp_path, "-c", program, options=["--fixes", scan], env=env)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == near(json.loads(healthy.stdout))


def test_the_watch_ends_though_it_settles_in_the_thread_of_a_backward_pass(scanned, tmp_path):
    program = """if True:
        import torch
        leaf = torch.ones(3, device="mps", requires_grad=True)
        leaf.register_hook(lambda slope: [slope + 1 for _ in range(2100)][0])
        for _ in range(4):
            leaf.sum().backward()
        print(torch._C._len_torch_dispatch_stack())
    """
    env = stand_in(tmp_path / "mac", mps(CURRENT))
    done, _ = run(tmp_path, "-c", program, options=["--fixes", saved(tmp_path, scanned)], env=env)
    assert done.stdout == "0\n", done.stderr


def test_the_watch_ends_in_a_settled_loop_and_the_fixes_stay(scanned, tmp_path):
    unscanned = plants.INDEX_REFUSED.replace("index.Tensor", "cumsum").replace("x, indices", "*a")
    env = plants.planted(tmp_path / "plants", plants.REPEAT_FAILS_ON_LARGE_DIMENSIONS, unscanned)
    options = ["--fixes", saved(tmp_path, scanned)]
    done, report = run(tmp_path, "settling.py", "cpu", options=options, env=env)
    assert done.stdout == f"0 [2.0, 3.0, 4.0] [1.0, 2.0, 3.0] {[1.0] * 6}\n", done.stderr
    cumsum = replacements(report)["cumsum"]
    assert (cumsum["origin"], cumsum["calls"]) == ("refusal", 2201)


def test_a_late_refusal_at_an_old_line_takes_keep_watching(scanned, tmp_path):
    refusal = """
        @plant("erf")
        def _(real, x):
            if x.dtype == torch.float16:
                raise NotImplementedError("erf is not implemented for 'Half'")
            return real(x)
    """
    program = """if True:
        import torch
        for x in [torch.zeros(1)] * 3000 + [torch.zeros(1).half()]:
            result = x.erf()
        print(result.tolist(), result.dtype)
    """
    env, fixes = plants.planted(tmp_path / "plants", refusal), ["--fixes", saved(tmp_path, scanned)]
    done, report = run(tmp_path, "-c", program, options=fixes, env=env)
    assert (done.returncode, "--keep-watching" in " ".join(report["verdict"]["notes"])) == (1, True)
    done, report = run(tmp_path, "-c", program, options=[*fixes, "--keep-watching"], env=env)
    assert done.stdout == "[0.0] torch.float16\n", done.stderr
    assert list(replacements(report)) == ["erf"]


def test_a_compiled_function_is_still_compiled_and_gets_the_fixes(broken, scanned, tmp_path):
    program = """if True:
        import torch
        def twice(x):
            return torch.layer_norm(x, [3]).repeat(2, 2)[torch.tensor([0, 3])]
        print(len(torch.compile(twice, backend="eager", dynamic=True)(torch.ones(3, 4).t())))
        print(torch._dynamo.utils.counters["stats"]["unique_graphs"])
    """
    options = ["--fixes", saved(tmp_path, scanned)]
    done, report = run(tmp_path, "-c", program, options=options, env=broken)
    assert done.stdout == "2\n1\n", done.stderr
    assert set(replacements(report)) == {"layer_norm", "repeat", "index"}


def test_the_oldest_torch_takes_fixes_and_settles(scanned, tmp_path, old_python):
    program = "import runpy, sys; runpy.run_path('settling.py'); import fragile; fragile.training()"
    options = ["--fixes", saved(tmp_path, scanned)]
    done, report = run(tmp_path, "-c", program, "cpu", options=options, python=old_python)
    assert done.stdout.startswith("0 [2.0, 3.0, 4.0]"), done.stderr
    assert (done.returncode, list(replacements(report))) == (0, ["scatter"])


@linux_only("signals")
def test_without_a_report_a_crash_in_a_later_round_is_named_with_its_line(tmp_path):
    env = plants.planted(tmp_path, 'plant("erf")(lambda real, x: os.abort() if len(x) else x)')
    program = "import torch\nfor size in (0, 1):\n    torch.ones(size).erf()"
    done, report = run(tmp_path, "-c", program, env=env)
    assert done.returncode == 134
    [finding] = findings(report, severity="error")
    assert (finding["code"], finding["sites"]) == ("op-crashes", ["<string>:3"])
    assert "--fixes" in done.stderr


@pytest.mark.parametrize("command", [["shim"], ["run", "--fixes"]])
def test_a_report_that_has_no_fixes_to_give_is_refused(command, scanned, tmp_path, capfd):
    program = [sys.executable, "-c", "print('ran')"] * (command[0] == "run")
    for change, words in [({"kind": "prediction"}, "of a scan"), ({"results": []}, "no torch")]:
        done = run_in_process(capfd, *command, saved(tmp_path, scanned | change), *program)
        assert (done.returncode, done.stdout) == (2, "")
        assert words in done.stderr
