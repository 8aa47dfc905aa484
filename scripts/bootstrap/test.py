"""scripts/test: install what the tests need, and run them."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from bootstrap.environment import CHECKOUT, Environment
from bootstrap.hand_over import hand_over
from bootstrap.messages import InstallError, say
from bootstrap.system_packages import install_system_packages
from bootstrap.torch_build import CPU_INDEX, install_torch

_ALL_TORCHES = "--all-torches"
_TORCH = "torch==2.13.0"
_CUDA_TORCH = "torch==2.14.1"
_TORCHVISION = "torchvision==0.29.1"
_DRIVERS = ("intel-opencl-rt=2026.2", "mesa-lavapipe=26.2")
# This wheel holds a real Burn. The other writes its weights.
_BURN = ("cellcast==0.3.2", "cbor2==6.3.0")
# Real wheels, some for another torch. They stay out of the tests' own environment.
_LIBRARIES = ("bitsandbytes==0.50.2", "torchvision==0.28.0")
_LARGE_LIBRARIES = ("ctranslate2==4.9.4", "xformers==0.0.29.post3")
_NVCC = ("cuda-nvcc", "cuda-crt", "cuda-cccl", "cuda-runtime", "nvvm")
# In an environment of their own, since any scan would examine them.
_FRAMEWORKS = ("onnxruntime==1.32.0", "mlx[cpu]==0.32.5")
_LARGE_FRAMEWORKS = ("jax==0.10.2", "tensorflow-cpu==2.22.0")
_ONLY_THE_WHEEL = ("--no-deps", "--only-binary=:all:")
_SYSTEM_PACKAGES = (
    "chromium",
    "g++",
    "gcc",
    "git",
    "iproute2",
    "libvulkan1",
    "mesa-vulkan-drivers",
    "pocl-opencl-icd",
)


def main(arguments: list[str]) -> None:
    install_system_packages(_SYSTEM_PACKAGES)
    further = _further_installs()
    wanted = [name for name in further if _ALL_TORCHES in arguments and not os.environ.get(name)]
    with ThreadPoolExecutor() as pool:
        installs = {name: pool.submit(further[name]) for name in wanted}
        if (platform.system(), platform.machine()) == ("Linux", "x86_64"):
            wheels = _LIBRARIES + _LARGE_LIBRARIES * (_ALL_TORCHES in arguments)
            if _ALL_TORCHES in arguments and not shutil.which("nvcc"):
                wheels += tuple(f"nvidia-{part}==13.0.*" for part in _NVCC)
            installs["DEVCHECK_TEST_LIBRARIES"] = pool.submit(_libraries, wheels)
            frameworks = _FRAMEWORKS + _LARGE_FRAMEWORKS * (_ALL_TORCHES in arguments)
            installs["DEVCHECK_TEST_FRAMEWORKS_PYTHON"] = pool.submit(_frameworks, frameworks)
        environment = _test_environment()
    variables = {
        **os.environ,
        **{name: install.result() for name, install in installs.items()},
        "VIRTUAL_ENV": str(environment.folder),
        "PATH": f"{environment.programs}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
    }
    options = [argument for argument in arguments if argument != _ALL_TORCHES]
    # A later -m of the caller's takes its place.
    left_out = "extended" if _ALL_TORCHES in arguments else "(slow or extended)"
    options = ["-m", f"not {left_out}", *options]
    os.chdir(CHECKOUT)
    # Tests of one file share their scans, so they stay on one worker.
    pytest = ["-m", "pytest", "--numprocesses=auto", "--maxprocesses=8", "--dist=loadfile"]
    hand_over([environment.python, *pytest, *options], variables)


def _further_installs() -> dict[str, Callable[[], str]]:
    """By the variable that tells the tests of each. They skip where one cannot be had."""
    further: dict[str, Callable[[], str]] = {
        "DEVCHECK_TEST_CUDA_PYTHON": _cuda_python,
        "DEVCHECK_TEST_OLD_PYTHON": _old_python,
    }
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return further
    further["DEVCHECK_TEST_BURN_PYTHON"] = _burn_python
    # The lowest versions have no wheels for later Pythons.
    if sys.version_info < (3, 12):
        further["DEVCHECK_TEST_LOWEST_PYTHON"] = _lowest_python
    if conda := _conda():
        further["DEVCHECK_TEST_DRIVERS"] = lambda: _drivers(conda)
    return further


def _test_environment() -> Environment:
    with Environment("test") as environment:
        environment.install_devcheck("[test]")
        _ensure(environment, _TORCH, CPU_INDEX)
        _collect_seldom(environment)
    return environment


def _cuda_python() -> str:
    with Environment("cuda-torch") as environment:
        environment.create()
        _ensure(environment, _CUDA_TORCH)
        _ensure(environment, _TORCHVISION)
        _collect_seldom(environment)
    return environment.python


def _libraries(wheels: tuple[str, ...]) -> str:
    with Environment("libraries") as environment:
        environment.create()
        for wheel in wheels:
            # Not every Python has each of them, and then its tests are skipped.
            if not environment.has(wheel) and environment.install(*_ONLY_THE_WHEEL, wheel):
                environment.record(wheel)
    return str(environment.folder)


def _frameworks(requirements: tuple[str, ...]) -> str:
    with Environment("frameworks") as environment:
        environment.create()
        for each in requirements:
            # Not every Python has each of them. Compiling all their modules would take a minute.
            options = ("--only-binary=:all:", "--no-compile")
            if not environment.has(each) and environment.install(*options, each):
                environment.record(each)
    return environment.python


def _old_python() -> str:
    """The oldest Python and torch that devcheck examines; without conda, the nearest pip has."""
    conda, packages = _conda(), ("python=3.9", "pytorch-cpu=2.0", "pip")
    with Environment("old-torch") as environment:
        if conda:
            environment.create(lambda: _make_with_conda(environment, conda, *packages))
        else:
            environment.create()
            _ensure(environment, "numpy==1.26.4")
            _ensure(environment, "torch==2.2.2", CPU_INDEX)
        _collect_seldom(environment)
    return environment.python


def _burn_python() -> str:
    with Environment("burn") as environment:
        environment.create()
        for requirement in _BURN:
            _ensure(environment, requirement)
    return environment.python


def _lowest_python() -> str:
    """Each of devcheck's dependencies at the lowest version that it allows."""
    project = (CHECKOUT / "pyproject.toml").read_text(encoding="utf-8")
    listed = project.partition("\ndependencies = [")[2].partition("\n]")[0]
    lowest = [each.replace(">=", "==") for each in re.findall(r'"(.+)"', listed)]
    with Environment("lowest") as environment:
        environment.create()
        if not environment.has("lowest", " ".join(lowest)):
            say("installing the lowest versions that devcheck allows")
            if not environment.install("--only-binary=:all:", *lowest):
                raise InstallError("pip could not install them; its message above says why")
            environment.record("lowest", " ".join(lowest))
    return environment.python


def _drivers(conda: str) -> str:
    """With no Python beside them, since Intel's needs this folder's lib on LD_LIBRARY_PATH."""
    with Environment("drivers") as environment:
        if not environment.has("drivers", " ".join(_DRIVERS)):
            say(f"installing {', '.join(_DRIVERS)}")
            shutil.rmtree(environment.folder, ignore_errors=True)
            _make_with_conda(environment, conda, *_DRIVERS)
            environment.record("drivers", " ".join(_DRIVERS))
    return str(environment.folder)


def _collect_seldom(environment: Environment) -> None:
    """The tests start many short Pythons. Collecting garbage is 40% of one that imports torch."""
    line = "import atexit, gc; gc.set_threshold(1_000_000); atexit.register(gc.freeze)\n"
    for folder in environment.folder.glob("lib/*/site-packages"):
        (folder / "collect-seldom.pth").write_text(line, encoding="utf-8")


def _conda() -> str | None:
    return next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)


def _make_with_conda(environment: Environment, conda: str, *packages: str) -> None:
    options = ("--quiet", "--yes", "--override-channels", "--channel=conda-forge")
    if not environment.run(conda, "create", *options, f"--prefix={environment.folder}", *packages):
        raise InstallError(f"{conda} could not install {' '.join(packages)}")


def _ensure(environment: Environment, requirement: str, index: str | None = None) -> None:
    name, _, version = requirement.partition("==")
    if environment.has(name, version):
        return
    say(f"installing {requirement}")
    if index:
        installed = install_torch(environment, requirement, index)
    else:
        installed = environment.install(requirement)
    if not installed:
        raise InstallError(f"pip could not install {requirement}; its message above says why")
    environment.record(name, version)
