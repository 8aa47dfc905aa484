"""What holds for all rules, and the command that explains them."""

import functools
import json
import re
from pathlib import Path
from typing import get_args

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from devcheck.explain.families import log_rules
from devcheck.gate import GateOptions, judge
from devcheck.model.finding import SEVERITIES, Cause
from devcheck.model.machine import AMD, NVIDIA
from devcheck.model.report import Report
from devcheck.rules.access import offered_gpus
from devcheck.rules.engine import all_rules, diagnose
from devcheck.rules.modes import behind_mig
from devcheck.rules.reach import survey
from devcheck.rules.stacks import torch_flavour
from tests.rules import machines as m
from tests.support import reports
from tests.support.in_process import run_in_process


@pytest.fixture
def devcheck(capfd):
    return functools.partial(run_in_process, capfd)


MACHINES = [
    m.linux,
    m.wsl,
    m.windows,
    m.jetson,
    m.mac,
    m.mig_server,
    lambda torch: m.apu(torch=torch),
    lambda torch: m.nvidia(torch=torch, count=2),
    lambda torch: m.nvidia(m.GTX_1080, torch, "470.10", "11.4", container="docker"),
    lambda torch: m.amd(torch=torch),
    lambda torch: m.amd(m.V520, torch, scheduler="slurm"),
    lambda torch: m.bare_instance(NVIDIA, m.RTX_5090, torch, None),
    lambda torch: m.bare_instance(AMD, m.V520, torch, None),
    lambda torch: m.bare_instance(0x8086, ("Arc A770", 0x56A0), torch, None),
]
VARIABLES = [
    "CUDA_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "HSA_OVERRIDE_GFX_VERSION",
    "LD_PRELOAD",
]


@st.composite
def broken_machines(draw):
    torch = draw(st.sampled_from([None, m.CPU, m.CU121, m.CU130, m.ROCM]))
    report = draw(st.sampled_from(MACHINES))(torch)
    values = st.sampled_from(["", "-1", "0", "7", "10.3.0"]) | st.text(max_size=8)
    report.facts.variables = draw(st.dictionaries(st.sampled_from(VARIABLES), values, max_size=2))
    m.without_devices(report, *draw(st.sets(st.sampled_from(["cuda", "rocm", "vulkan", "opencl"]))))
    if report.facts.nvidia.libcuda and draw(st.booleans()):
        m.cuda_fails(report, draw(st.sampled_from([34, 35, 100, 802, 803, 999])))
    if torch and draw(st.booleans()):
        m.import_fails(report, draw(st.sampled_from([m.crash("import"), m.error("no", "import")])))
    return report


@given(broken_machines())
def test_any_broken_machine_gets_an_ordered_diagnosis_that_a_saved_report_repeats(report):
    report.findings = diagnose(report)
    ranks = [SEVERITIES.index(finding.severity) for finding in report.findings]
    assert ranks == sorted(ranks)
    assert (
        diagnose(msgspec.json.decode(msgspec.json.encode(report), type=Report)) == report.findings
    )
    for hardware in survey(report).hardware:
        assert all(bool(reach.devices) != bool(reach.reason) for reach in hardware.reach)


@given(broken_machines())
def test_a_gpu_that_nothing_reaches_or_that_torch_misses_is_always_an_error(report):
    # A processor's GPU comes unasked, so it is wanted only by a torch that is for it.
    flavour = torch_flavour(report)
    gpus = [gpu for gpu in offered_gpus(report) if not gpu.integrated or gpu.torch_kind == flavour]
    torch_misses = report.stack("torch").installed and not any(
        gpu.reached_by("torch") for gpu in gpus
    )
    is_reached = all(gpu.reached_by() or behind_mig(report, gpu) for gpu in gpus)
    if gpus and (torch_misses or not is_reached):
        assert "error" in [severity for severity, _ in m.summary(report)]


def test_wrong_values_are_named_before_an_error_or_a_crash():
    statuses = {"conv2d": "error", "layer_norm": "crash", "repeat": "wrong"}
    scan = reports.report(statuses={("cpu", case): status for case, status in statuses.items()})
    scan.findings = diagnose(scan)
    assert judge(scan, GateOptions()).summary.startswith("repeat gives wrong values")


def test_every_cause_has_a_rule():
    assert {rule.cause for rule in all_rules()} == set(get_args(Cause))


def test_codes_are_distinct_and_explained():
    rules = [*all_rules(), *log_rules()]
    sources = (Path(__file__).parents[2] / "devcheck" / "rules").rglob("*.py")
    declared = [
        code for path in sources for code in re.findall(r'@rule\("(.+?)"', path.read_text())
    ]
    assert sorted(declared) == [rule.code for rule in all_rules()]
    assert len({rule.code for rule in rules}) == len(rules)
    assert all(
        re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)+", rule.code) and rule.explanation for rule in rules
    )


def test_the_command_lists_every_code(devcheck):
    listed = json.loads(devcheck("rules", "--format", "json").stdout)["rules"]
    codes = [rule.code for rule in (*all_rules(), *log_rules())]
    assert [rule["code"] for rule in listed] == codes
    assert set(codes) <= set(devcheck("rules").stdout.split())


def test_the_command_explains_a_code_and_lists_a_cause(devcheck):
    assert "error 34" in devcheck("rules", "libcuda-stub").stdout.replace("\n", " ")
    listed = json.loads(devcheck("rules", "os-too-old", "--format", "json").stdout)["rules"]
    assert "macos-too-old" in [rule["code"] for rule in listed]
    assert {rule["cause"] for rule in listed} == {"os-too-old"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["libcuda-stob"], "did you mean 'libcuda-stub'"), (["--format", "html"], "text or json")],
)
def test_bad_input_gets_one_line(devcheck, arguments, words):
    done = devcheck("rules", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr
