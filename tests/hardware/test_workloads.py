"""Programs traced on a real GPU, whose fused kernels differ from the CPU's, and replayed there."""

import shutil

import pytest

from tests.support.cli import scan
from tests.workload.tracing import EXAMPLES, PROGRAMS, replayed, signatures, site, trace

pytestmark = [
    pytest.mark.hardware,
    pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs an NVIDIA GPU"),
]


@pytest.fixture(scope="module")
def on_the_gpu(tmp_path_factory):
    done, workload = trace(tmp_path_factory.mktemp("gpu") / "w.json", "fragile_calls.py", "cuda")
    if done.returncode:
        pytest.skip("needs a CUDA build of torch that reaches the GPU")
    return workload


def test_a_backward_op_in_torchs_own_thread_has_its_forward_line(on_the_gpu):
    (backward,) = signatures(on_the_gpu, "gelu_backward")
    assert (backward["device"], backward["sites"]) == ("cuda", [site("fragile_calls.py", "gelu")])


@pytest.mark.usefixtures("on_the_gpu")
@pytest.mark.parametrize(
    ("program", "traced_on"),
    [(PROGRAMS / "variety.py", "cuda"), (EXAMPLES / "diffusion.py", "cpu")],
    ids=["variety", "diffusion"],
)
def test_a_healthy_gpu_raises_no_alarm(tmp_path, program, traced_on):
    path = tmp_path / "w.json"
    done, _ = trace(path, program, traced_on)
    assert done.returncode == 0, done.stderr
    _, report = scan("--workload", path, "--device", "cuda:0", "--probe", "*:*call=*")
    results, summary = replayed(report, "cuda:0"), report["scope"]["workload"]
    alarms = [(r["case"], r["detail"]) for r in results if r["status"] not in ("pass", "skipped")]
    assert not alarms, "\n".join(map(str, alarms))
    judged = sum(result["status"] == "pass" for result in results)
    assert judged >= 0.95 * summary["signatures"], summary["not_checked"]
