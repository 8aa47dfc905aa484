"""A program whose dtype the device lacks. The reports are synthetic."""

from msgspec.structs import replace

from devcheck.rules.engine import diagnose
from devcheck.workload.naming import case_id
from devcheck.workload.predict import predict
from tests.support.reports import cuda, report, result, save
from tests.workload.tracing import call, tensor, workload_of

REFUSAL = {"detail": "TypeError: this device does not support the dtype float64."}
X = tensor(4, dtype="float64")
CALLS = [
    replace(call(op, X, self=X), sites=(f"app.py:{line}",))
    for line, op in enumerate(["sqrt", "exp"], 1)
]


def replayed(dtype="float64"):
    results = [
        result("cuda:0", case_id(each), "unsupported", dtype=dtype, sites=[*each.sites], **REFUSAL)
        for each in CALLS
    ]
    probe = result("cuda:0", "float64", "unsupported", dtype="float64", **REFUSAL)
    return report(cuda(), results=[probe, *results])


def errors(findings):
    return [(each.message, each.sites) for each in findings if each.sites]


def test_it_is_one_finding_with_every_line():
    message = "float64 is not supported on cuda:0 (NVIDIA H100), in sqrt, exp."
    assert errors(diagnose(replayed())) == [(message, ["app.py:1", "app.py:2"])]


def test_a_calls_main_dtype_is_not_blamed_for_another_operands():
    messages = [message for message, _ in errors(diagnose(replayed("float32")))]
    assert [message.split()[0] for message in messages] == ["sqrt", "exp"]


def test_a_prediction_from_that_scan_names_the_dtype_too(tmp_path):
    predicted = predict(workload_of(*CALLS), str(save(replayed(), tmp_path / "scan.json")))
    message = "float64 is expected to fail on cuda:0 (NVIDIA H100)."
    assert errors(predicted.findings) == [(message, ["app.py:1", "app.py:2"])]
