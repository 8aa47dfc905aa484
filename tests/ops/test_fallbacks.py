"""An op's fallback serves any call of it, and its backward pass too."""

import subprocess
import sys

from devcheck.catalogue.expand import expand
from devcheck.catalogue.load import load_probes
from tests.support import plants
from tests.support.cli import environment
from tests.support.fallbacks import try_own_fallbacks
from tests.support.in_process import quick_scan
from tests.support.scans import results

ANOTHER_SCATTER = """
x, src = torch.rand(3, 5, 2, requires_grad=True), torch.rand(2, 5, 2, requires_grad=True)
index = torch.tensor([2, 0]).view(2, 1, 1).repeat(1, 5, 2)
result = scatter_fallback(x, 0, index, src)
assert torch.equal(result, torch.stack([src[1], x[1], src[0]]))
to_x, to_src = torch.autograd.grad(result.sum(), [x, src])
assert to_x.sum((1, 2)).tolist() == [0, 10, 0] and to_src.eq(1).all()
"""
REFUSED = """
@plant("{}")
def _(real, *args, **options):
    raise NotImplementedError("it is not implemented for this device")
"""
DOUBLED_SLOPE = """
@plant("sigmoid_backward")
def _(real, *args):
    return 2 * real(*args)
"""


def fallback(report, case, name):
    [result] = results(report, case=case)
    return next(each for each in result["fallbacks"] if each["name"] == name)


def test_on_a_healthy_cpu_they_pass_their_probes_cases():
    checks = (c for probe in load_probes() for c in expand(probe, "torch", full=False, seed=0))
    tried = list(try_own_fallbacks(c for c in checks if not c.kinds and "size=" not in c.id))
    # The CPU has no efficient attention, and logsumexp loses digits on large values.
    faults = {
        (each.name, each.case) for each in tried if each.fault and "efficient" not in each.name
    }
    assert faults == {("logsumexp", "softmax:values=large")}
    assert sum(each.name.endswith("backward") for each in tried) > 500


def test_scatters_fallback_trains_where_indexing_is_refused_too(tmp_path):
    variables = plants.planted(tmp_path, plants.INDEX_REFUSED, REFUSED.format("scatter.src"))
    found = fallback(quick_scan("cpu", probe=["scatter"], env=variables)[1], "scatter", "index_put")
    assert found["verified"]
    command = [sys.executable, "-c", found["code"] + ANOTHER_SCATTER]
    subprocess.run(command, env=environment(variables), check=True)


def test_one_whose_gradient_is_wrong_or_refused_is_not_verified(tmp_path):
    refused = (REFUSED.format(op) for op in ("glu", "mish", "tanh_backward"))
    variables = plants.planted(tmp_path, DOUBLED_SLOPE, *refused)
    _, report = quick_scan("cpu", probe=["glu", "mish"], env=variables)
    for case, why in (("glu", "elements differ"), ("mish", "not implemented")):
        found = fallback(report, case, "simpler ops")
        assert not found["verified"]
        assert found["detail"].startswith("in its backward pass") and why in found["detail"]
