"""An op's fallback serves any call of it, and its backward pass too."""

import pytest
from msgspec.structs import replace

from devcheck.catalogue.expand import expand
from devcheck.catalogue.fallbacks import fallback_trials
from devcheck.catalogue.load import load_probes
from devcheck.catalogue.prepare import prepare
from devcheck.model.workload import Argument
from devcheck.ops.call import OpCall
from devcheck.ops.table import find_op
from devcheck.workload.replay import plan_workload
from tests.support import plants
from tests.support.fallbacks import try_own_fallbacks
from tests.support.in_process import quick_scan
from tests.support.scans import results
from tests.workload.tracing import call, tensor, workload_of

ANOTHER_SCATTER = """
x, src = torch.rand(3, 5, 2, requires_grad=True), torch.rand(2, 5, 2, requires_grad=True)
index = torch.tensor([2, 0]).view(2, 1, 1).repeat(1, 5, 2)
result = scatter_fallback(x, 0, index, src)
assert torch.equal(result, torch.stack([src[1], x[1], src[0]]))
to_x, to_src = torch.autograd.grad(result.sum(), [x, src])
assert to_x.sum((1, 2)).tolist() == [0, 10, 0] and to_src.eq(1).all()
"""
OTHER_PUTS = """
rows, pairs, every, some = [[2, 0]], [[2, 0], [1, 1]], [[True] * 3], [[True, False, True]]
for indices, shape in [(rows, (2, 3)), (pairs, ()), (every, (3, 3)), (some, ())]:
    for accumulate in (False, True):
        given = torch.rand(3, 3), list(map(torch.tensor, indices)), torch.rand(shape), accumulate
        try:
            result = index_put_fallback(*given)
        except (AssertionError, ValueError, IndexError, RuntimeError):
            continue
        assert torch.equal(result, torch.index_put(*given))
"""
PADDED = """
weight = torch.rand(3, 2, requires_grad=True)
embedding_fallback(weight, torch.tensor([0, 1, 1]), 0).sum().backward()
assert weight.grad[:, 0].tolist() == [0, 2, 0]
"""
TRAINED_IN_PLACE = """
leaf = torch.rand(7, 9, requires_grad=True)
found, right = (torch.autograd.grad(f(leaf * 1).sum(), leaf) for f in (run, torch.nn.SiLU()))
assert torch.allclose(*found, *right)
"""
GENERIC = ("contiguous", "float64")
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


@pytest.fixture(scope="module")
def tried():
    """On a healthy CPU: the probes' cases, and a traced embedding with a padding row."""
    checks = (c for probe in load_probes() for c in expand(probe, "torch", full=False, seed=0))
    rows = {"weight": tensor(3, 2), "indices": tensor(9, dtype="int64")}
    padded = planned(call("embedding", tensor(9, 2), **rows, padding_idx=1))
    small = (c for c in checks if not c.kinds and "size=" not in c.id)
    return list(try_own_fallbacks([*small, padded]))


def test_on_a_healthy_cpu_they_pass_their_probes_cases(tried):
    # The CPU has no efficient attention, and refuses some of their ops in these dtypes.
    faults = {
        (each.name, each.case)
        for each in tried
        if each.fault and "efficient" not in each.name
        if not (each.case.endswith(("dtype=bool", "dtype=complex64")) and "Error: " in each.fault)
    }
    # A known bug of group_norm's, before torch 2.14.
    faults.discard(("group_norm, backward", "instance_norm:eps=0.5,weight=none"))
    # It loses digits on large values.
    assert faults == {("logsumexp", f"softmax:values={each}") for each in ("large", "negative")}
    assert sum(each.name.endswith("backward") for each in tried) > 500


@pytest.fixture(scope="module")
def refusing(tmp_path_factory):
    refused = (REFUSED.format(op) for op in ("scatter.src", "glu", "mish", "tanh_backward"))
    faults = plants.INDEX_REFUSED, DOUBLED_SLOPE, *refused
    variables = plants.planted(tmp_path_factory.mktemp("plants"), *faults)
    cases = [f"{op}:layout=transposed" for op in ("scatter", "glu", "mish")]
    return quick_scan("cpu", probe=cases, env=variables)[1]


def test_scatters_fallback_trains_where_indexing_is_refused_too(refusing):
    found = fallback(refusing, "scatter:layout=transposed", "index_put")
    assert found["verified"]
    in_torch(ANOTHER_SCATTER, found["code"])


def test_one_whose_gradient_is_wrong_or_refused_is_not_verified(refusing):
    for op, why in (("glu", "elements differ"), ("mish", "not implemented")):
        found = fallback(refusing, f"{op}:layout=transposed", "simpler ops")
        assert not found["verified"]
        assert found["detail"].startswith("in its backward pass") and why in found["detail"]


def definition(op, name):
    """The function that a report shows."""
    [source] = [each.source for each in find_op(op).fallbacks if each.name == name]
    return OpCall(find_op(op), {}).as_function(source)[0]


def planned(signature):
    return plan_workload(workload_of(signature), whole_shapes=False, seed=0)[0][0]


def in_torch(script, *sources):
    """Run the script after each of the sources."""
    for source in sources:
        exec(f"import math, torch\n{source}{script}", {})


def test_on_another_call_index_puts_are_right_or_they_raise():
    in_torch(OTHER_PUTS, *(definition("index_put", f.name) for f in find_op("index_put").fallbacks))


def test_they_serve_a_call_with_no_dimension_no_repeats_or_a_padding_row():
    repeat = "\nassert repeat_fallback(torch.rand(2, 3), (0, 2)).shape == (0, 6)"
    in_torch(
        "",
        definition("max", "amax") + "\nassert max_fallback(torch.eye(2)) == 1",
        definition("repeat", "cat") + repeat,
        definition("repeat", "slice assignment") + repeat,
        definition("embedding", "indexing") + PADDED,
    )


def test_a_padding_row_has_no_gradient_in_the_reference_either(tried):
    assert [each.fault for each in tried if "call=" in each.case and "embedding" in each.case] == [
        "",
        "",
    ]


def test_those_of_an_in_place_call_train():
    [probe] = [each for each in load_probes() if each.name == "silu"]
    probed = next(c for c in expand(probe, "torch", full=False, seed=0) if "inplace" in c.id)
    written = Argument("self", tensor(7, 9), written=True)
    traced = planned(replace(call("silu_", tensor(7, 9)), arguments=(written,)))
    trials = [
        t for c in (probed, traced) for t in fallback_trials(prepare(c), "cpu", uploaded=True)
    ]
    sources = [each.job.program.source for each in trials if each.name not in GENERIC]
    assert len(sources) == 6
    in_torch(TRAINED_IN_PLACE, *sources)
