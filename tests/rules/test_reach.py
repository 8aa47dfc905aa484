"""Which stacks reach each piece of hardware. All the GPUs here are synthetic."""

import json

import msgspec
import pytest

from devcheck.model.device import Stack
from devcheck.model.machine import AMD, NVIDIA
from devcheck.model.native import Libtorch, RTorch
from devcheck.model.reach import Survey
from devcheck.model.result import Result
from devcheck.render.reach import render
from devcheck.rules.engine import diagnose
from devcheck.rules.reach import survey
from tests.rules import machines as m
from tests.support.cli import devcheck
from tests.support.in_process import run_in_process
from tests.support.platforms import needs_software_drivers


def surveyed(report):
    report.findings = diagnose(report)
    return survey(report)


def stacks_of(hardware):
    return {reach.runtime: reach for reach in hardware.reach}


def statuses(hardware):
    return [reach.status for reach in hardware.reach]


def with_r_torch(report):
    libraries = {"torch_cpu": "libtorch_cpu.so"}
    libtorch = Libtorch("/R/torch", "R", None, "/R/torch/lib", "2.8.0", libraries=libraries)
    report.facts.native.r_torch = RTorch("/R/torch", "0.17.0", "/R/torch", libtorch, True)
    report.stacks.append(Stack("rtorch", version="2.8.0"))
    m.add_device(report, "rtorch", "cpu", "CPU", software=True).id = "rtorch-cpu"
    return report


def test_r_reaches_nothing_without_lantern_though_its_libtorch_runs():
    report = with_r_torch(m.linux())
    report.facts.native.r_torch.has_lantern = False
    reach = stacks_of(surveyed(report).hardware[-1])["rtorch"]
    assert reach.status == "no" and "lantern" in reach.reason


def test_an_r_user_with_an_amd_gpu(snapshot):
    report = with_r_torch(m.without_drivers(m.amd(torch=None), "opencl"))
    report.facts.adapters.append(m.ASPEED)
    answer = surveyed(report)
    gpu, display, cpu = answer.hardware
    reach = stacks_of(gpu)

    assert (reach["rtorch"].status, stacks_of(cpu)["rtorch"].status) == ("no", "yes")
    assert "no ROCm build" in reach["rtorch"].fixes[0].summary
    assert reach["rtorch"].fixes[0].commands == []
    assert (reach["wgpu"].status, reach["wgpu"].devices) == ("yes", ["vulkan:1"])
    assert "mesa-opencl-icd" in reach["opencl"].fixes[0].commands[1]
    assert reach["torch"].fixes[0].commands[0].endswith("/whl/rocm7.2")
    assert "rocm7.2" in reach["libtorch"].fixes[0].commands[0]
    assert (display.kind, display.reach) == ("display-only", [])
    assert render(answer, "text") == snapshot


def test_on_a_mac_r_torch_needs_only_to_be_installed():
    reach = stacks_of(surveyed(m.mac()).hardware[0])
    assert "install.packages" in reach["rtorch"].fixes[0].commands[0]
    assert [reach[each].devices for each in ("torch", "wgpu")] == [["mps:0"], ["metal:0"]]


def test_r_torchs_cpu_build_beside_an_nvidia_gpu():
    reach = stacks_of(surveyed(with_r_torch(m.nvidia())).hardware[0])["rtorch"]
    assert (reach.status, reach.finding) == ("no", "libtorch-cpu-only")


def test_on_a_bare_instance_the_driver_comes_first_and_once():
    answer = surveyed(m.bare_instance(NVIDIA, m.T4, None, "g4dn.xlarge"))
    reach = stacks_of(answer.hardware[0])
    assert {reach[each].finding for each in ("torch", "wgpu", "opencl")} == {
        "nvidia-driver-missing"
    }
    text = render(answer, "text")
    assert text.count("nvidia-driver-580-open") == text.count("-m pip install") == 1
    assert text.index("nvidia-driver-580-open") < text.index("-m pip install")


def test_a_listed_gpu_that_runs_nothing_is_not_reached():
    report = m.break_device(m.nvidia(m.GTX_1080, count=2), "cuda:1", m.error(m.NO_KERNEL_IMAGE))
    first, second = (stacks_of(gpu)["torch"] for gpu in surveyed(report).hardware[:2])
    assert (first.status, second.status, second.finding) == ("yes", "no", "cuda-arch-unsupported")


@pytest.mark.parametrize(("status", "reached"), [("pass", "yes"), ("error", "no")])
def test_a_libtorch_reaches_a_gpu_only_if_its_probe_ran_there(status, reached):
    report = m.nvidia()
    report.stacks.append(Stack("libtorch", version="2.14.0"))
    m.add_device(report, "libtorch", "cuda", m.T4[0], vendor_id=NVIDIA).id = "libtorch-cuda:0"
    report.results = [Result("libtorch-cuda:0", "empty_strided", "empty_strided", status)]
    assert stacks_of(surveyed(report).hardware[0])["libtorch"].status == reached


def test_a_crashing_driver_is_the_reason_for_its_own_gpu():
    report = m.without_devices(m.amd(m.V520, None), "vulkan")
    report.stack("wgpu").drivers[-1].failure = m.crash("enumerate")
    gpu = surveyed(report).hardware[0]
    assert gpu.name == "Radeon Pro V520" and "SIGSEGV" in stacks_of(gpu)["wgpu"].reason


def test_a_verified_fix_stays_verified():
    report = m.cuda_fails(m.nvidia(), 100)
    report.facts.variables["CUDA_VISIBLE_DEVICES"] = "3"
    report.findings = diagnose(report)
    report.findings[0].fixes[0].verified = True
    assert stacks_of(survey(report).hardware[0])["torch"].fixes[0].verified


def test_the_torch_of_the_main_gpu_is_not_replaced_for_the_integrated_one():
    report = m.nvidia(m.RTX_4060)
    report.facts.adapters.insert(0, m.INTEL_UHD)
    gpu, integrated, _ = surveyed(report).hardware
    assert statuses(gpu) == ["yes", "unknown", "no", "yes", "yes"]
    assert integrated.kind == "integrated-gpu"
    assert "another environment" in stacks_of(integrated)["torch"].fixes[0].summary
    assert "intel-opencl-icd" in stacks_of(integrated)["opencl"].fixes[0].commands[-1]


def test_nor_for_a_second_vendors_card():
    report = m.nvidia()
    report.facts.adapters += m.amd().facts.adapters
    m.add_driver(report, "vulkan", "radeon_icd.json", "Radeon", vendor_id=AMD)
    finding = next(each for each in diagnose(report) if each.code == "torch-wrong-vendor")
    assert finding.severity == "warning" and "--force-reinstall" not in m.commands(finding)[0]


def test_equal_cards_are_one_entry_and_hostile_names_stay_text():
    text = render(surveyed(m.nvidia(("\x1b[2JH100", 0x2330, "9.0"), count=8)), "text")
    assert text.count("GPU: ") == 1 and "cuda:0-7" in text and "\x1b" not in text


@needs_software_drivers
def test_the_command_on_this_machine(tmp_path):
    saved, secret = tmp_path / "devices.json", "/home/someone-private/lvp.json"
    done = devcheck(
        "devices", "-o", saved, env={"VK_DRIVER_FILES": secret, "HOME": "/home/someone-private"}
    )
    assert done.returncode == 0, done.stderr
    assert "driver-manifest-invalid" in done.stdout
    assert "someone-private" not in done.stdout + saved.read_text()

    devices = {each["id"]: each for each in json.loads(saved.read_text())["devices"]}
    assert (devices["cpu"]["runtime"], devices["cpu"]["software"]) == ("torch", True)
    reach = stacks_of(msgspec.json.decode(saved.read_bytes(), type=Survey).hardware[-1])
    assert [reach[each].status for each in ("torch", "wgpu", "opencl")] == ["yes", "no", "yes"]


@pytest.mark.parametrize(
    "arguments",
    [("--format", "html"), ("-o", "x.md"), ("--python", "/nowhere"), ("--timeout", "0")],
)
def test_bad_input_gets_one_line(arguments, tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = run_in_process(capfd, "devices", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
