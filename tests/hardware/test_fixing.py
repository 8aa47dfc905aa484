"""Fallbacks for faults planted in a real GPU's kernels, whose backward pass has its own thread."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.run.support import PROGRAMS, near, replacements, run
from tests.support import plants
from tests.support.cli import devcheck, environment

pytestmark = [pytest.mark.hardware, pytest.mark.usefixtures("torch_on_nvidia")]

ON_THE_GPU = """
import json, sys, torch
if "shim" in sys.argv:
    import devcheck_shim
torch.set_default_device("cuda")
import fragile
steps = "training writing second_gradient inference scripted mapped".split()
print(json.dumps({step: fragile.listed(getattr(fragile, step)) for step in steps}))
"""


def output(*arguments, env=None):
    command = [sys.executable, "-c", ON_THE_GPU, *arguments]
    return json.loads(subprocess.check_output(command, cwd=PROGRAMS, env=environment(env)))


def test_run_and_the_shim_give_the_healthy_output(tmp_path):
    faults = (re.sub(r"@plant\((.*)\)", r'@plant(\1, "CUDA")', each) for each in plants.FOUR_FAULTS)
    env, report = plants.planted(tmp_path / "plants", *faults), tmp_path / "report.json"
    paths = os.pathsep.join([env["PYTHONPATH"], str(tmp_path)])
    probes = (f"--probe={each}" for each in plants.CASES_OF_THE_FOUR)
    # Most of each process's time goes into starting.
    with ThreadPoolExecutor() as pool:
        alone = pool.submit(output)
        devcheck("scan", "--quick", "--device", "torch:gpu", *probes, "-o", report, env=env)
        devcheck("shim", report, "-o", tmp_path / "devcheck_shim.py")
        shimmed = pool.submit(output, "shim", env={"PYTHONPATH": paths})
        done, ran = run(tmp_path, "-c", ON_THE_GPU, options=["--fixes", report], env=env)
    healthy = near(alone.result())
    assert json.loads(done.stdout) == healthy, done.stderr
    assert set(replacements(ran)) == {"scatter", "layer_norm", "index", "repeat"}
    assert ran["verdict"]["notes"] == []
    assert shimmed.result() == healthy
