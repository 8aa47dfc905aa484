import re

import pytest
from msgspec.structs import replace

from devcheck.gate import GateOptions, judge
from devcheck.model.device import Stack
from devcheck.model.failure import Failure
from devcheck.model.finding import Fix
from devcheck.model.words import device_range
from devcheck.render import render
from tests.render import samples
from tests.support.reports import cpu, cuda, failing, finding, llvmpipe, report

REPORTS = {
    "healthy": samples.healthy,
    "broken": samples.broken,
    "eight cards": lambda: samples.broken(cards=8),
    "workload": samples.traced,
    "prediction": samples.prediction,
    "explanation": samples.explanation,
    "unknown log": lambda: samples.explanation(known=False),
}


def row(text, label):
    line = next(line for line in text.splitlines() if line.startswith(f"{label}  "))
    return re.split(" {2,}", line)[1:]


@pytest.mark.parametrize("name", REPORTS)
def test_screen(name, snapshot):
    assert render(REPORTS[name](), "text") == snapshot


@pytest.mark.parametrize("width", [60, 80])
@pytest.mark.parametrize("name", REPORTS)
def test_it_is_ascii_and_only_commands_pass_the_margin(name, width):
    text = render(REPORTS[name](), "text", width=width)
    assert text.isascii()
    too_long = {line.strip() for line in text.splitlines() if len(line) > width}
    assert too_long <= {samples.LONG_COMMAND}


def test_colour_adds_nothing_but_colour():
    coloured = render(samples.broken(), "text", colour=True)
    assert "\x1b[1;31mFAILED:" in coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == render(samples.broken(), "text")


def test_devices_that_all_differ_still_fit_and_each_has_a_column():
    report = samples.healthy(cards=8)
    for number, device in enumerate(report.devices):
        device.name += f" #{number}"
    lines = render(report, "text", verbose=True).splitlines()
    heads = [name for line in lines if line.startswith("Probe ") for name in line.split()[1:]]
    assert heads == [device.id for device in report.devices]
    assert max(map(len, lines)) <= 80


def test_a_device_that_fails_everything_leaves_a_short_matrix_that_counts_it_all():
    report = samples.healthy(probes=170)
    for result in report.results:
        if result.device == "cuda:0":
            result.status = "error"
    report.verdict.passed = False
    text = render(report, "text")
    assert len(text.splitlines()) < 36
    assert row(text, "162 other probes")[1] == f"{162 * 4} error"


@pytest.mark.parametrize(("severity", "whole", "named"), [("error", 30, 30), ("warning", 5, 17)])
def test_only_errors_make_a_long_list_of_findings(severity, whole, named):
    report = samples.healthy()
    fields = {"runtimes": ["torch"], "cases": ["add"], "fixes": [Fix("Go round.")]}
    report.findings = [finding(severity, **fields) for _ in range(30)]
    report.findings.append(finding("info", "no-loader", fixes=[Fix("Install it.")]))
    text = render(report, "text")
    assert (text.count("Go round."), text.count("Something is wrong")) == (whole, named + 1)
    assert ("-v shows all 25" in text) == (named < 30)
    assert "Install it." in text
    assert render(report, "text", verbose=True).count("Go round.") == 30


@pytest.mark.parametrize("bugs", [0, 2, 5, 30])
@pytest.mark.parametrize("cards", [1, 8])
def test_a_healthy_scan_fits_one_screen_and_ends_as_it_starts(cards, bugs):
    report = samples.under_load(cards=cards)
    fields = {"cases": ["add"], "fixes": [Fix("Go round.")], "known_bug": "a-bug"}
    fields["message"] = "It takes two lines to say. " * 4
    report.findings += [finding("warning", **fields) for _ in range(bugs)]
    report.verdict = judge(report, GateOptions())
    lines = render(report, "text").splitlines()
    assert len(lines) < 24
    assert lines[0] == lines[-1]
    assert lines[0].startswith(f"PASSED with {bugs} warnings: " if bugs else "PASSED: ")
    assert [line.partition(":")[0] for line in lines if line[:1] != " "][-4:-1] == [
        "In order",
        "Limits",
        "Not checked",
    ]


def test_a_gpus_known_bug_is_not_crowded_out_by_the_cpus():
    report = samples.healthy()
    for device in [*["cpu"] * 30, "cuda:0"]:
        fields = {"devices": [device], "cases": ["add"], "known_bug": "a-bug"}
        report.findings.append(finding("warning", message=f"{device} has a bug.", **fields))
    assert "cuda:0 has a bug." in render(report, "text")


def test_a_skipped_case_is_not_shown_as_a_pass():
    report = samples.healthy()
    samples.change(report, "cpu", "repeat", status="skipped")
    assert row(render(report, "text", verbose=True), "repeat")[:2] == ["3/4", "pass"]


def test_a_refusal_gets_a_row_once_a_severe_finding_names_it():
    report = samples.broken()
    assert "\nop002 " not in render(report, "text")
    report.findings[0].cases.append("op002:dtype=int64")
    assert row(render(report, "text"), "op002")[0] == "3/4"


def test_software_devices_are_never_called_gpus():
    report = samples.healthy(cards=0)
    report.stacks[2] = Stack("opencl", installed=False)
    text = render(report, "text")
    assert "llvmpipe" in text
    assert "GPU" not in text
    assert "opencl: not installed" in text


def test_an_unusable_card_is_not_merged_with_its_healthy_twin():
    report = samples.healthy(cards=2)
    report.devices[2].failure = Failure("error", "canary", "uncorrectable ECC error\nAdvice")
    assert re.search("cuda:1 .* UNUSABLE: uncorrectable ECC error\n", render(report, "text"))


def test_a_here_document_can_be_pasted():
    command = "cat > Makefile <<'END'\nall:\n\tcc main.c\nEND"
    report = samples.explanation()
    report.findings[0].fixes = [Fix("Write it.", [command])]
    assert f"\n{command}\n" in render(report, "text")


def test_a_fallback_that_mended_only_some_of_a_line_is_not_called_verified():
    report = samples.traced()
    report.results.append(replace(report.results[-4], case="layer_norm:w=9", fallbacks=[]))
    text = render(report, "text")
    assert "make it contiguous (not verified" in text
    assert "verified here" not in text


@pytest.mark.parametrize(
    ("ids", "label"),
    [
        (["cpu"], "cpu"),
        (["cuda:0", "cuda:1", "cuda:2", "cuda:5"], "cuda:0-2,5"),
        (["cuda:0", "vulkan:1", "cuda:1"], "cuda:0-1, vulkan:1"),
        (["mps@2.1", "libtorch-cuda:0"], "mps@2.1, libtorch-cuda:0"),
    ],
)
def test_device_ranges(ids, label):
    assert device_range(ids) == label


def test_minor_devices_give_way_to_findings_on_a_full_screen():
    software = [llvmpipe(n) for n in range(12)]
    notes = [finding("info", f"note-{n}", message=f"Note {n} is worth reading.") for n in range(8)]
    text = render(report(cpu(), cuda(), *software, findings=notes), "text")
    assert "Note 7 is worth reading." in text
    assert "CPU (software devices): cpu, vulkan:0, " in text
    assert len(text.splitlines()) <= 23


@pytest.mark.parametrize("verified", [True, False])
def test_the_last_lines_offer_to_apply_a_verified_fallback(verified):
    report = failing(cuda(), on="cuda:0")
    report.findings[0].fixes = [Fix("Tile it.", code="x.tile(times)", verified=verified)]
    assert ("devcheck run --fixes report.json" in render(report, "text")) == verified
