"""`devcheck run` with no report. The MPS device is the stand-in: nothing here ran on a Mac."""

import json
import subprocess
import sys

import pytest

from tests.run.support import PROGRAMS, near, replacements, run, site
from tests.support import plants
from tests.support.cli import devcheck, environment
from tests.support.in_process import quick_scan
from tests.support.scans import findings
from tests.support.stand_in import OLD, mps, stand_in

MISTAKES = ("integer_softmax", "mask_minus", "too_many_targets", "out_of_range", "not_a_view")
SECOND_ITEM_IS_REFUSED = """
@plant("add_.Scalar")
def _(real, x, *args):
    if not x.is_contiguous():
        raise NotImplementedError("it is not implemented for views")
    return real(x, *args)
"""
NO_KERNEL = """
@plant("linalg_eig")
def _(real, *args):
    raise NotImplementedError("The operator 'aten::linalg_eig' is not implemented.")
"""


@pytest.fixture(scope="module")
def healthy():
    printed = subprocess.check_output([sys.executable, PROGRAMS / "refused.py", "cpu"])
    outcomes = json.loads(printed)
    assert tuple(name for name in outcomes if outcomes[name] == "error") == MISTAKES
    return outcomes


@pytest.fixture(scope="module")
def old_mac(tmp_path_factory):
    profile = mps(OLD)
    # Its schema hides that it writes to its statistics.
    profile["missing"].append("native_batch_norm")
    folder = tmp_path_factory.mktemp("old")
    raising = plants.REPEAT_FAILS_ON_LARGE_DIMENSIONS.replace('"repeat"', '"repeat", "MPS"')
    return stand_in(folder, profile) | plants.planted(folder, raising)


@pytest.fixture(scope="module")
def rescued(old_mac, tmp_path_factory):
    return run(tmp_path_factory.mktemp("run"), "refused.py", "mps", env=old_mac)


def test_refused_calls_give_the_cpus_results_and_mistakes_still_fail(rescued, healthy):
    done, _ = rescued
    assert json.loads(done.stdout) == near(healthy), done.stderr


def test_the_ops_own_fallback_comes_first_then_a_decomposition_then_the_cpu(rescued):
    replaced = replacements(rescued[1])
    ways = [replaced[op]["by"] for op in ("cumsum", "hardshrink", "_cdist_backward")]
    assert ways == ["shifted sums", "decomposition", "cpu"]
    assert (replaced["repeat"]["by"], replaced["repeat"]["code"]) == ("cpu", "op-raises")
    assert replaced["_cdist_backward"]["locations"][0]["site"] == site("refused.py", "round trip")


def test_lost_precision_is_one_warning(rescued):
    done, report = rescued
    [finding] = findings(report, severity="warning")
    assert finding["cause"] == "dtype-unsupported"
    assert site("refused.py", "float64") in finding["sites"]
    assert "Precision was lost: float64 became float32 on mps" in done.stderr


def test_a_healthy_program_is_left_as_it_is(healthy, tmp_path):
    done, report = run(tmp_path, "refused.py", "cpu")
    assert json.loads(done.stdout) == healthy
    assert (report["findings"], report["replacements"]) == ([], [])


@pytest.mark.extended
def test_a_shim_narrows_float64_and_serves_a_diffusion_program(old_mac, tmp_path):
    lacking = ["cumprod", "grid_sample", "group_norm", "lerp", "index.Tensor", "layer_norm"]
    (tmp_path / "scan.json").write_text(
        json.dumps(quick_scan("mps", probe=["float64", *lacking], env=old_mac)[1])
    )
    devcheck("shim", tmp_path / "scan.json", "-o", tmp_path / "shim.py")
    diffusion = PROGRAMS.parents[2] / "examples" / "diffusion.py"
    program = f"import shim, runpy; runpy.run_path({str(diffusion)!r}, run_name='__main__')"
    printed = [
        subprocess.run(
            [sys.executable, "-c", program, device],
            env=environment(old_mac), cwd=tmp_path, capture_output=True, text=True,
        ).stdout
        for device in ("cpu", "mps")
    ]  # fmt: skip
    assert printed[0].startswith("loss")
    assert printed[1] == printed[0]


def test_what_has_no_fallback_fails_as_it_did_with_its_cause(tmp_path):
    env = plants.planted(tmp_path / "plants", NO_KERNEL, SECOND_ITEM_IS_REFUSED)
    program = """if True:
        import torch
        x = torch.ones(2, 3)
        items = [x.clone(), x.clone().t()]
        try:
            torch._foreach_add_(items, 1.0)
        except NotImplementedError:
            pass
        print(items[0].max().item())
        torch.linalg.eig(x[:, :2])
    """
    done, report = run(tmp_path, "-c", program, env=env)
    # A list that was partly updated is not updated again.
    assert (done.returncode, done.stdout) == (1, "2.0\n")
    assert "NotImplementedError: The operator 'aten::linalg_eig'" in done.stderr
    [finding] = findings(report, severity="error")
    assert (finding["cause"], finding["sites"]) == ("op-unsupported", ["<string>:10"])


def test_the_watch_leaves_a_loop_only_if_it_can_return_for_new_code(tmp_path):
    refused = plants.INDEX_REFUSED.replace("x, indices", "*args, **options")
    ops = ("cumsum", "triu", "tril")
    env = plants.planted(
        tmp_path / "plants", *(refused.replace("index.Tensor", op) for op in (*ops, "erf"))
    )
    done, report = run(tmp_path, "returning.py", env=env)
    modes, sums, ones = int(sys.version_info < (3, 12)), [1.0, 2.0, 3.0], [1.0] * 3
    expected = [f"{modes} {sums} {ones}", f"{modes} {sums}", f"{modes} {ones}"]
    assert done.stdout.splitlines() == expected, done.stderr
    assert set(replacements(report)) == set(ops)
    # The program ends well, without its last thread.
    [finding] = findings(report, severity="warning")
    assert (done.returncode, finding["sites"]) == (0, [site("returning.py", "dies")])


def test_another_error_is_explained(tmp_path):
    done, report = run(tmp_path, "-c", "import torch; torch.ones(1).cuda()")
    assert done.returncode == 1
    assert [finding["cause"] for finding in report["findings"]] == ["cpu-only-build"]


def test_an_old_torch_gets_the_half_kernels_that_it_lacks(tmp_path, old_python):
    program = "import torch; x = torch.ones(2, 4).half(); print((x @ x.t()).erf().dtype)"
    done, report = run(tmp_path, "-c", program, python=old_python)
    assert done.stdout == "torch.float16\n"
    assert replacements(report)["erf"]["by"] == "float32"


def test_input_output_and_exit_code_pass_through(tmp_path):
    program = "import sys; print(input().upper()); sys.exit(7)"
    done, report = run(tmp_path, "-c", program, input="typed\n")
    assert (done.returncode, done.stdout) == (7, "TYPED\n")
    assert not report["verdict"]["passed"]
    assert "never imported torch" in done.stderr


def test_a_python_out_of_reach_is_named(tmp_path):
    done, _ = run(tmp_path, "-I", "-c", "print(1)")
    assert (done.returncode, done.stdout) == (0, "1\n")
    assert "ran as it is" in done.stderr
