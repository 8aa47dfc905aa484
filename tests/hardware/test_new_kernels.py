"""float8, quantised products, graphs, streams and flex attention on a real NVIDIA card."""

import pytest

from tests.support.cli import scan
from tests.support.scans import results
from tests.workload.tracing import replayed, trace

pytestmark = pytest.mark.hardware

# Each probe, and the least compute capability on which all of its cases must pass.
PROBES = {
    **dict.fromkeys(("to.float8", "from.float8", "cuda_graph", "cuda_stream"), 0),
    **dict.fromkeys(("sparse.mm.coo", "sparse.mm.csr", "_fused_adam_", "_fused_sgd_"), 0),
    **dict.fromkeys(("_int_mm", "_weight_int4pack_mm", "flex_attention", "embedding_bag"), 8),
    **dict.fromkeys(("_scaled_mm", "_grouped_mm"), 9),
}


@pytest.fixture(scope="module")
def capability():
    devices = scan("--device", "torch", "--probe", "transfer")[1]["devices"]
    cards = [each for each in devices if each["id"] == "cuda:0"] or pytest.skip("no CUDA device")
    return float(cards[0]["capability"])


@pytest.fixture(scope="module")
def report(capability):
    return scan("--full", "--device", "cuda:0", *(f"--probe={name}" for name in PROBES))[1]


@pytest.mark.parametrize("probe", PROBES)
def test_it_passes_or_an_older_card_refuses_it(capability, report, probe):
    allowed = {"pass"} if capability >= PROBES[probe] else {"pass", "unsupported"}
    found = results(report, probe=probe)
    assert found
    assert [(r["case"], r["detail"]) for r in found if r["status"] not in allowed] == []


def test_their_replays_raise_no_alarm(capability, tmp_path):
    trace(tmp_path / "rarer.json", "rarer.py")
    chosen = ("--workload", tmp_path / "rarer.json", "--device", "cuda:0", "--probe", "*:*call=*")
    found = replayed(scan(*chosen)[1], "cuda:0")
    assert len(found) > 150
    others = [each for each in found if each["status"] not in ("pass", "unsupported")]
    assert [(r["case"], r["detail"]) for r in others if "known_bug" not in r] == []
