import pytest

from devcheck.model.machine import AMD, NVIDIA
from devcheck.rules.builds import serves
from devcheck.rules.fixes.wheels import pip_arguments, suitable_build
from tests.rules import machines as m


@pytest.mark.parametrize(
    ("built", "gpu", "runs"),
    [
        ("sm_86", "8.9", True),
        ("sm_86", "8.0", False),
        ("sm_86", "9.0", False),
        ("sm_120", "12.1", True),
        ("sm_100", "12.0", False),
        ("compute_90", "12.0", True),
        ("compute_120", "9.0", False),
        ("sm_90a", "9.0", True),
        ("compute_90a", "10.0", False),
        ("sm_100f", "10.3", True),
        ("compute_100f", "12.0", False),
        ("sm_86", "8.7", False),
        ("sm_87", "8.7", True),
        ("gfx90a", "9.0", False),
    ],
)
def test_which_code_runs_on_which_gpu(built, gpu, runs):
    assert serves(built, gpu) is runs


def on_python(report, version):
    report.facts.python.version = version
    return report


def index(tag):
    return ["--index-url", f"https://download.pytorch.org/whl/{tag}"]


def mixed():
    report = m.nvidia(torch=None, count=2)
    report.facts.nvidia.nvml.gpus[1].capability = "6.1"
    return report


@pytest.mark.parametrize(
    ("machine", "build"),
    [
        (lambda: m.linux(None), ["torch", *index("cpu")]),
        (lambda: m.mac(None), ["torch"]),
        (lambda: m.nvidia(torch=None), ["torch==2.14.*", *index("cu130")]),
        (lambda: m.nvidia(m.GTX_1080, None), ["torch==2.14.*", *index("cu126")]),
        (mixed, ["torch==2.14.*", *index("cu126")]),
        (lambda: m.nvidia(m.RTX_5090, None, "570.86", "12.8"), ["torch==2.11.*", *index("cu128")]),
        (lambda: on_python(m.nvidia(torch=None), "3.9.18"), ["torch==2.8.*", *index("cu128")]),
        (lambda: m.bare_instance(NVIDIA, m.T4, None, None), ["torch==2.14.*", *index("cu130")]),
        (
            lambda: m.cuda_fails(m.nvidia(m.T4, None, "550.54"), 803),
            ["torch==2.14.*", *index("cu126")],
        ),
        (lambda: m.amd(torch=None), ["torch==2.14.*", *index("rocm7.2")]),
        (lambda: m.bare_instance(AMD, m.V520, None, None), ["torch", *index("cpu")]),
    ],
)
def test_the_build_suits_the_gpus_the_driver_and_the_python(machine, build):
    assert pip_arguments(suitable_build(machine().facts)) == build
