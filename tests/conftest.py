import compileall
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# Tests share the cores, where OpenMP's idle threads would spin for a quarter of a program's time.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def pytest_sessionstart(session):
    """Where Python may not cache bytecode, each command of the tests would compile devcheck."""
    if sys.dont_write_bytecode and not hasattr(session.config, "workerinput"):
        for package in ("devcheck", "probes"):
            compileall.compile_dir(session.config.rootpath / package, quiet=2)


def _interpreter(variable, holding):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to a Python with {holding}")
    return os.environ[variable]


@pytest.fixture(scope="session")
def cuda_python():
    return _interpreter("DEVCHECK_TEST_CUDA_PYTHON", "a CUDA build of torch")


@pytest.fixture(scope="session")
def old_python():
    return _interpreter("DEVCHECK_TEST_OLD_PYTHON", "torch 2.0 to 2.2")


@pytest.fixture(scope="session")
def torch_on_nvidia():
    program = [sys.executable, "-c", "import torch; torch.ones(1).cuda()"]
    if not shutil.which("nvidia-smi") or subprocess.call(program):
        pytest.skip("needs an NVIDIA GPU, and a build of torch that reaches it")
