import datetime
import json
import re

import pytest

from devcheck.gate import GateOptions, judge, load_gate_options
from devcheck.gate.policy import Policy, Requirement, Waiver
from devcheck.model.facts import Facts, Interpreter
from devcheck.model.machine import Adapter
from devcheck.model.report import WorkloadSummary
from devcheck.model.selector import parse_selector
from devcheck.model.vendors import NvidiaFacts
from devcheck.model.verdict import RequirementOutcome, Verdict, WaiverOutcome
from devcheck.render import render
from tests.support.in_process import run_in_process
from tests.support.reports import cpu, cuda, failing, finding, report, result, save, vulkan_gpu


def test_it_names_the_stack_that_met_each_requirement():
    scan = failing(cpu(), cuda(), vulkan_gpu(), on="vulkan:0")
    verdict = judge(scan, load_gate_options(["gpu", "vulkan"]))
    assert verdict.requirements == [
        RequirementOutcome("gpu", True, ["torch"], ["cuda:0"]),
        RequirementOutcome("vulkan", False, detail="vulkan:0 fails core probes: 1 wrong (repeat)"),
    ]


def test_it_names_the_interpreter_and_those_passed_over():
    interpreter = Interpreter("/a/python", "PATH", has_torch=True, passed_over=["/b/python"])
    verdict = report(cuda(), facts=Facts(interpreter=interpreter)).verdict
    assert (verdict.interpreter, verdict.passed_over) == ("/a/python", ["/b/python"])
    assert verdict.notes == [
        "Examined the torch of /a/python (from PATH). Passed over, without torch: /b/python."
    ]


@pytest.mark.parametrize(
    ("vendor", "says"), [(0x10DE, "No GPU was tested"), (0x1D0F, "has no GPU")]
)
def test_a_gpu_out_of_reach_is_not_called_absent(vendor, says):
    scan = report(facts=Facts(adapters=[Adapter(vendor, 1)]))
    assert says in scan.verdict.notes[0]


@pytest.mark.parametrize(("day", "holds"), [(30, True), (31, False)])
def test_a_waiver_holds_through_its_last_day(day, holds):
    waivers = (
        Waiver("Reported", probe="repeat", expires=datetime.date(2030, 1, 30)),
        Waiver("Stale", probe="svd"),
    )
    options = GateOptions(policy=Policy(waivers=waivers))
    verdict = judge(failing(cpu(), on="cpu"), options, today=datetime.date(2030, 1, day))
    assert verdict.passed == holds
    assert verdict.waivers == [
        WaiverOutcome("probe repeat", "Reported", 1, "2030-01-30", not holds, ["cpu"]),
        WaiverOutcome("probe svd", "Stale", 0),
    ]


def test_it_does_not_bring_private_details_into_a_public_report():
    options = GateOptions(policy=Policy(waivers=(Waiver("Ask link@example.org", probe="a"),)))
    assert judge(report(), options).waivers[0].reason == "Ask [email]"


def test_the_driver_of_a_cuda_device_is_nvidias_own():
    scan = report(cuda(driver=None), facts=Facts(nvidia=NvidiaFacts(kernel_module="535.54.03")))
    policy = Policy(devices=(Requirement(parse_selector("cuda"), driver=">=550"),))
    assert "has driver 535.54.03" in judge(scan, GateOptions(policy=policy)).reasons[0]


class TestShowingASavedVerdict:
    @pytest.fixture
    def unmet(self, tmp_path):
        scan = report()
        scan.verdict = judge(scan, load_gate_options(["gpu"]))
        return save(scan, tmp_path / "unmet.json")

    def test_a_failure_stands(self, unmet, capfd):
        done = run_in_process(capfd, "show", unmet)
        assert done.returncode == 1
        assert "Required gpu" in done.stdout

    def test_an_option_judges_afresh_and_says_what_changed(self, unmet, capfd):
        done = run_in_process(capfd, "show", unmet, "--fail-on", "error", "--format", "json")
        assert done.returncode == 0
        assert (
            "with --require gpu, this report failed"
            in json.loads(done.stdout)["verdict"]["notes"][0]
        )

    def test_a_waived_failure_stays_waived(self, tmp_path, capfd):
        scan = failing(cpu(), on="cpu")
        scan.verdict = judge(scan, load_gate_options(baseline=save(scan, tmp_path / "old.json")))
        assert run_in_process(capfd, "show", save(scan, tmp_path / "new.json")).returncode == 0

    @pytest.mark.parametrize(
        "edit", [{"partial": True}, {"findings": [finding()]}, {"results": []}]
    )
    def test_a_pass_that_the_report_contradicts_does_not_stand(self, edit, tmp_path, capfd):
        path = save(report(verdict=Verdict(True, []), **edit), tmp_path / "edited.json")
        assert run_in_process(capfd, "show", path).returncode == 1


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (["--require cuda"], 1),
        (["--fail-on warning"], 1),
        (["--require cpu", "--fail-on never"], 0),
        (["--require cuda", "--policy policy.yaml"], 0),
    ],
)
def test_a_saved_pass_is_checked_by_its_own_options(options, code, tmp_path, capfd):
    statuses = {("cuda:0", "repeat"): "wrong"}
    scan = report(cpu(), cuda(), statuses=statuses, verdict=Verdict(True, [], options=options))
    assert run_in_process(capfd, "show", save(scan, tmp_path / "a.json")).returncode == code


def warned(message):
    return report(findings=[finding("warning", message=message)])


BROKEN = failing(cuda(), on="cuda:0")
PART_OF_A_WORKLOAD = report(
    results=[*report().results, result("cpu", "mm", sites=["a.py:1"])] * 200,
    scope={"workload": WorkloadSummary("app", 3)},
)
NEWER_DRIVER = Requirement(
    parse_selector("cuda"), capability=">=9.0", driver=">=600", torch=">=2.4"
)
INT64 = "layer_norm:dtype=int64"


@pytest.mark.parametrize(
    ("scan", "options", "summary"),
    [
        (
            warned("sin raises an error on cpu, only in float64."),
            GateOptions(),
            "sin raises an error on cpu; no GPU was tested.",
        ),
        (
            warned("torch is not installed, so it was not examined."),
            GateOptions(),
            "torch is not installed; no GPU was tested.",
        ),
        (
            PART_OF_A_WORKLOAD,
            GateOptions(),
            "1,600 cases correct; 33% of the workload judged; no GPU was tested.",
        ),
        (
            report(cuda()),
            GateOptions(policy=Policy(devices=(NEWER_DRIVER,))),
            "Required cuda: cuda:0 has driver 580.65.06.",
        ),
        (BROKEN, GateOptions(baseline=BROKEN), "1 error excused; the baseline had itself failed."),
        (BROKEN, GateOptions(baseline=report(cuda()), fail_on="never"), "Something is wrong."),
        (
            report(statuses={("cpu", INT64): "unsupported"}),
            GateOptions(
                policy=Policy(devices=(Requirement(parse_selector("cpu"), probes=("lay*",)),))
            ),
            "Required cpu: cpu fails probe lay*: 1 unsupported.",
        ),
    ],
)
def test_a_headline_does_not_stop_in_the_middle_of_a_thought(scan, options, summary):
    assert judge(scan, options).summary == summary


def test_a_reason_that_is_the_headline_is_not_listed_below_it():
    assert render(report(partial=True), "text").count("so this report is partial") == 2


def test_the_waivers_that_a_refused_probe_suggests_are_enough(tmp_path):
    cases = [INT64, "layer_norm:dtype=int32", "layer_norm:size=empty"]
    cases += [f"{INT64},size={size}" for size in range(20)]
    statuses = {("cpu", case): "unsupported" for case in cases}
    scan = report(statuses=statuses | {("cpu", f"{INT64},size=empty"): "pass"})
    policy = tmp_path / "policy.yaml"
    policy.write_text("probes: [layer_norm]")
    [reason] = judge(scan, load_gate_options(policy=policy)).reasons
    policy.write_text(f"probes: [layer_norm]\nwaivers: [{', '.join(re.findall('{.*?}', reason))}]")
    assert judge(scan, load_gate_options(policy=policy)).passed
