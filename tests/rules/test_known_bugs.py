"""The table of known bugs, held against the catalogue and against recorded failures."""

import numpy as np
import pytest
from msgspec.structs import replace

from devcheck.catalogue.expand import expand
from devcheck.catalogue.job import Output, Reply
from devcheck.catalogue.judge import judge
from devcheck.catalogue.load import load_probes
from devcheck.catalogue.prepare import prepare
from devcheck.model.device import Stack
from devcheck.model.result import Mismatch
from devcheck.model.spelling import matches
from devcheck.ops.call import output_weights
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


NO_DEVICE = "RuntimeError: tensor does not have a device"
# As an H100 gave them, with torch 2.11.
ON_AN_H100 = [
    ("aminmax:dim=none,keepdim=true", "wrong", "gave shape [], not [1, 1, 1]"),
    ("batch_norm:eps=0.5,weight=none,form=backward", "error", NO_DEVICE),
    ("batch_norm.training:statistics=running,weight=none,form=backward", "error", NO_DEVICE),
    ("instance_norm:eps=0.5,weight=none,form=backward", "error", NO_DEVICE),
    ("channel_shuffle:layout=sliced", "error", "RuntimeError: view size is not compatible with"),
    ("embedding_renorm_:layout=transposed", "wrong", "36 of 63 elements differ"),
]


def findings_of(*failures):
    results = [replace(result("cuda:0", case, status), detail=d) for case, status, d in failures]
    stacks = [Stack("torch", version="2.11.0")]
    return diagnose(report(cuda(), results=[result("cuda:0", "mm"), *results], stacks=stacks))


def test_a_healthy_h100_has_only_known_bugs():
    found = [finding.known_bug for finding in findings_of(*ON_AN_H100)]
    assert all(found) and len(set(found)) == 4


def test_wrong_values_come_before_an_error_of_the_same_severity():
    raises = ("abs:layout=sliced", "error", "RuntimeError: view size is not compatible with")
    found = findings_of(raises, ("neg:layout=sliced", "wrong", "1 of 63 elements differ"))
    assert [each.cases for each in found] == [["neg:layout=sliced"], ["abs:layout=sliced"]]


def unpadded_pool_gradient(shape):
    """A model of CUDA's channels-last kernel, which looks for a pixel's windows with no padding."""
    sides = shape[2:]
    weights = output_weights((*shape[:2], *((side - 1) // 2 + 1 for side in sides)))
    gradient = np.zeros(shape)
    for pixel in np.ndindex(sides):
        windows = (slice(0 if n < 3 else (n - 3) // 2 + 1, n // 2 + 1) for n in pixel)
        met = weights[(..., *windows)].reshape(*shape[:2], -1)
        gradient[(..., *pixel)] = met.sum(-1) / 3 ** len(sides)
    return gradient.astype(np.float32)


@pytest.mark.parametrize("case", [POOL, "avg_pool1d:form=backward,layout=transposed"])
def test_a_default_scan_knows_cudas_wrong_pool_gradient(case):
    name = case.partition(":")[0]
    [probe] = (each for each in load_probes() if each.name == name)
    [check] = (each for each in expand(probe, "torch", full=False, seed=0) if each.id == case)
    prepared = prepare(check)
    output = Output("float32", unpadded_pool_gradient(check.operands[0].shape))
    mismatch = judge(prepared.job, Reply([output]), prepared.expected).mismatch
    # The model errs where the real kernel did.
    assert case != POOL or mismatch.differing == RECORDED.differing
    failed = result("cuda:0", case, "wrong", mismatch=mismatch)
    scan = report(cuda(), results=[failed], stacks=[Stack("torch", version="2.11.0")])
    assert {each.known_bug for each in diagnose(scan)} == {"torch-cuda-avg-pool-gradient"}
