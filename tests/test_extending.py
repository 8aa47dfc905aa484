"""A runtime and a dtype, added to a copy of the package as docs/extending.md says."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import plants
from tests.support.cli import environment
from tests.support.scans import results, statuses

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
DESCRIPTOR, WORKER, TEMPLATE, DTYPE = re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL)
OTHERS = """
Descriptor("npu", "NPU", ("tensor",), worker="npu_runtime", package="numpy",
    ops={"mm": "self @ other"}),
Descriptor("ghost", "Ghost", ("cuda",), worker="ghost_runtime", package="ghost"),
Descriptor("hls", "HLS", ("fpga",), worker="hls_runtime", package="numpy", language="opencl-c"),
"""
IN_THE_NEW_DTYPE = """
from devcheck.authoring import Probe, Tensor

PROBES = [
    Probe(name, {"x": Tensor((7, 9))}, torch, op="add(x, 1)", dtypes=["uint16"])
    for name, torch in {
        "right": "(x.int() + 1).to(x.dtype)",
        "wrong": "(x.int() + 2).to(x.dtype)",
        "refused": "x + 1",
    }.items()
]
"""


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(encoding="utf-8"))
    assert count == 1
    path.write_text(text, encoding="utf-8")


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    return copy_with(tmp_path_factory, f"{DESCRIPTOR},")


def copy_with(tmp_path_factory, descriptors):
    """Runs the copy's command, with a fault planted by `startup`."""
    copy = tmp_path_factory.mktemp("extended")
    package = shutil.copytree(ROOT / "devcheck", copy / "devcheck")
    shutil.copytree(ROOT / "probes", copy / "probes")
    edit(package / "model/runtimes.py", r"\]\n(?=\nRUNTIMES)", f"{descriptors}]\n")
    (package / "worker/toy_runtime.py").write_text(WORKER)
    (package / "worker/npu_runtime.py").write_text(
        WORKER.replace('"software": True', '"software": False')
    )
    (package / "worker/hls_runtime.py").write_text(WORKER)
    (package / "worker/ghost_runtime.py").write_text("import ghost")
    (package / "repro/templates/toy.py.jinja").write_text(TEMPLATE)
    edit(package / "model/dtypes.py", r'DType\("uint16".*', f"{DTYPE},")

    def run(*arguments, startup=""):
        variables = environment(plants.at_startup(tmp_path_factory.mktemp("startup"), startup))
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, cwd=copy, env=variables, capture_output=True, text=True)

    return run


def scan(extended, *arguments, **options):
    done = extended("-m", "devcheck", "scan", "--format", "json", *arguments, **options)
    assert done.returncode in (0, 1), done.stderr
    return done.returncode, json.loads(done.stdout)


def test_a_new_runtime_is_probed_and_can_be_required(extended):
    exit_code, report = scan(extended, "--device", "toy", "--require", "toy:cpu", "--full")
    assert exit_code == 0, report["verdict"]
    assert [device["id"] for device in report["devices"]] == ["toy-cpu"]
    assert {"matmul", "mm", "dot", "tanh"} <= {r["probe"] for r in results(report, status="pass")}
    assert statuses(report, dtype="bfloat16") == {"unsupported"}
    assert statuses(report) == {"pass", "unsupported"}


def test_a_new_runtimes_probes_are_listed(extended):
    assert "toy" in extended("-m", "devcheck", "probes", "tanh", "--frameworks").stdout


def test_a_runtime_whose_jobs_all_raise_fails_under_its_own_name(extended):
    startup = "import numpy; numpy.matmul = lambda *operands: 1 / 0"
    arguments = "--device", "cpu", "--device", "toy", "--probe", "matmul:size=*"
    exit_code, report = scan(extended, *arguments, startup=startup)
    assert exit_code == 1
    assert statuses(report, device="cpu") == {"pass"}
    assert statuses(report, device="toy-cpu") == {"error"}


def test_a_new_runtimes_wrong_value_is_reproduced(extended, tmp_path):
    startup = "import numpy; numpy.matmul = lambda a, b: a @ b + 1"
    saved, program = tmp_path / "report.json", tmp_path / "repro.py"
    saved.write_text(
        json.dumps(scan(extended, "--probe=matmul", "--device=toy", startup=startup)[1])
    )
    program.write_text(extended("-m", "devcheck", "repro", saved, "matmul").stdout)
    assert extended(program).stdout == "OK\n"
    assert "FAILED" in extended(program, startup=startup).stderr


def test_no_new_runtime_is_taken_for_torch_or_opencl(tmp_path_factory):
    run = copy_with(tmp_path_factory, OTHERS)
    survey = json.loads(run("-m", "devcheck", "devices", "--format", "json").stdout)
    assert {"npu-tensor:0", "hls-fpga:0"} <= {device["id"] for device in survey["devices"]}
    [card] = [each for each in survey["hardware"] if each["kind"] != "cpu"]
    reasons = {each["runtime"]: (each["reason"], each["fixes"]) for each in card["reach"]}
    assert "ghost" not in reasons
    assert reasons["hls"] == ("It does not list this GPU.", [])
    assert statuses(scan(run, "--device", "tensor", "--probe", "mm:size=wide")[1]) == {"pass"}


def test_a_new_dtype_is_judged_and_has_fallbacks(extended, tmp_path):
    (tmp_path / "own.py").write_text(IN_THE_NEW_DTYPE)
    chosen = [word for name in ("right", "wrong", "refused") for word in ("--probe", name)]
    _, report = scan(extended, "--device", "torch:cpu", "--probe-dir", tmp_path, *chosen)
    assert statuses(report, probe="right") == {"pass"}
    assert statuses(report, probe="wrong") == {"wrong"}
    [refused] = results(report, case="refused")
    assert [(each["name"], each["verified"]) for each in refused["fallbacks"]] == [("int32", True)]
