"""The table of known bugs, held against the catalogue and against recorded failures."""

import pytest
from msgspec.structs import replace

from devcheck.model.device import Stack
from devcheck.model.result import Mismatch
from devcheck.model.spelling import matches
from devcheck.rules.engine import diagnose
from devcheck.rules.tables import known_bugs
from devcheck.workload.predict import predict
from tests.catalogue.released import current
from tests.support.reports import cuda, report, result, save
from tests.workload.tracing import call, tensor, workload_of

POOL = "avg_pool2d:form=backward,layout=channels_last"
# As an H200 gave it, with torch 2.11.
RECORDED = Mismatch(0, [0, 0, 2, 1], "0.0138888", "-0.1111111", 197, 216, 295000.0)


def scan_of(version="2.11.0+cu130", device=None, status="wrong", **changes):
    device = device or cuda()
    mismatch = replace(RECORDED, **changes) if status == "wrong" else None
    results = [result(device.id, "repeat"), result(device.id, POOL, status, mismatch=mismatch)]
    scan = report(device, results=results, stacks=[Stack("torch", version=version)])
    scan.findings = diagnose(scan)
    return scan


def test_every_pattern_of_the_table_names_a_case_that_is_probed():
    cases = current()
    unprobed = [
        (bug.id, pattern)
        for bug in known_bugs().values()
        for pattern in bug.cases
        if "call=" not in pattern and not pattern.startswith("_weight_norm")
        if not any(s.startswith(bug.stack) and matches(case, pattern) for s, case in cases)
    ]
    assert unprobed == []


def test_a_known_bug_gives_its_source_its_fix_and_its_fallback():
    [finding] = scan_of().findings
    assert (finding.severity, finding.known_bug) == ("warning", "torch-cuda-avg-pool-gradient")
    assert "Source: https://github.com/pytorch/pytorch/issues/188344" in finding.evidence
    assert [fix.summary for fix in finding.fixes] == [
        "Make the input contiguous first.",
        "Upgrade to torch 2.14 or later.",
    ]


@pytest.mark.parametrize(
    "other",
    [
        {"version": "2.14.0"},
        {"device": cuda(kind="xpu")},
        {"status": "crash"},
        {"error_over_bound": 9e6},
        {"differing": 216},
        {"got": "nan", "error_over_bound": None},
    ],
    ids=lambda other: next(iter(other)),
)
def test_a_different_or_larger_failure_is_not_known(other):
    scan = scan_of(**other)
    assert {each.known_bug for each in (*scan.results, *scan.findings)} == {None}


@pytest.mark.parametrize(("status", "expected"), [("skipped", "unsupported"), ("pass", "unknown")])
def test_a_prediction_reads_the_table_unless_the_scan_saw_better(status, expected, tmp_path):
    image = tensor(2, 3, 4, 4, strides=(48, 1, 12, 3), device="cuda")
    pool = call("avg_pool2d_backward", image, grad_output=image, self=image, padding=(1, 1))
    target = save(scan_of(status=status), tmp_path / "scan.json")
    [forecast] = predict(workload_of(pool), str(target)).results
    assert (forecast.status == "unsupported") == (expected == "unsupported")
    assert bool(forecast.known_bug) == (status == "skipped")
