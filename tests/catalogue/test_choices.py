"""Arguments as an axis: the mechanism, and what it covers of torch's real schemas."""

import dataclasses
import fnmatch
import itertools
import subprocess
import sys
from pathlib import Path

import pytest

from devcheck.authoring import Choices, Probe, Tensor, Variant
from devcheck.catalogue.expand import expand
from devcheck.catalogue.pairwise import covering
from devcheck.catalogue.prepare import prepare
from devcheck.catalogue.validate import validated
from tests.support.cli import environment

SUM = Probe(
    "total", {"x": Tensor((3, 4, 5))}, "torch.sum(x, dim)", op="sum(x, dim)", arguments={"dim": 1}
)
NORM = Probe(
    "norm",
    {"x": Tensor((2, 4, 3)), "w": Tensor((4,)), "b": Tensor((4,))},
    "F.group_norm(x, 2, w, b).clone()",
    op="group_norm(x, 2, w, b)",
    backward=("x", "w", "b"),
)

# What torch's schemas take and no default case has, as `op.argument:kind`, by the reason.
UNMET = {
    "it has no meaning, though aten lets it pass": """
        *norm.eps:negative *norm.momentum:negative avg_pool2d.divisor_override:negative
        bitwise_*_shift.other:negative cross_entropy_loss.label_smoothing:negative
        fused_adamw.*:negative
    """,
    "no right answer would tell it from the usual one": """
        batch_norm.eps:zero fused_adamw.eps:zero instance_norm.momentum:zero
    """,
    "it turns the optimiser into another": "fused_adamw.beta?:zero fused_adamw.lr:zero",
    "torch's Python function never passes it": """
        cdist.compute_mode:=0 smooth_l1_loss.beta:zero slice.dim:negative slice.start:absent
        slice.end:absent
    """,
    "the answer is random": "scaled_dot_product_attention.dropout_p:positive",
    "elements would overlap": "empty_strided.stride:zero",
    "a fused kernel may mask the scores before it scales them": """
        scaled_dot_product_attention.scale:negative scaled_dot_product_attention.scale:zero
    """,
    "not probed yet": """
        fused_adamw.found_inf:given
        fused_adamw.grad_scale:given
    """,
}


def added(probe, *choices, full=False, **fields):
    plain = {check.id for check in expand(probe, "torch", full=full, seed=0)}
    changed = validated(dataclasses.replace(probe, choices=choices, **fields))
    checks = expand(changed, "torch", full=full, seed=0)
    return {check.id.partition(":")[2]: check for check in checks if check.id not in plain}


@pytest.mark.slow
def test_every_kind_of_value_that_a_schema_takes_is_met_or_named():
    """After a failure here, give the probe `choices`, or name the value above."""
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.mutations.schemas"],
        cwd=Path(__file__).parents[2],
        env=environment(),
        capture_output=True,
        text=True,
        check=True,
    )
    unmet, named = done.stdout.split(), " ".join(UNMET.values()).split()
    assert [each for each in unmet if not any(fnmatch.fnmatch(each, n) for n in named)] == []
    assert [pattern for pattern in named if not fnmatch.filter(unmet, pattern)] == []


@pytest.mark.parametrize(("sizes", "most"), [((2,) * 6, 8), ((4, 2, 2, 2, 2), 10), ((3, 3, 3), 10)])
def test_every_two_values_meet_in_few_rows(sizes, most):
    rows = covering(tuple(itertools.product(*map(range, sizes))), 2)
    assert len(rows) <= most
    for a, b in itertools.combinations(range(len(sizes)), 2):
        assert len({(row[a], row[b]) for row in rows}) == sizes[a] * sizes[b]


def test_the_record_gives_flags_and_dimensions():
    assert set(added(SUM, Choices())) == {
        *("dim=0", "dim=0x-1", "dim=none", "keepdim=true"),
        *("dim=0,keepdim=true", "dim=0x-1,keepdim=true", "dim=none,keepdim=true"),
    }


def test_a_new_argument_reaches_both_the_call_and_the_reference():
    case = prepare(added(SUM, Choices())["dim=0x-1,keepdim=true"])
    assert "run(x, dim=[0, -1], keepdim=True)" in case.job.program.source
    assert "torch.sum(x, dim, keepdim=keepdim)" in case.job.program.source
    assert case.expected[0].values.shape == (1, 4, 1)


def test_an_optional_operand_is_left_out_of_the_case_and_of_its_gradients():
    cases = added(NORM, Choices({"eps": ()}), full=True, default_backward=("float32",))
    case = prepare(cases["w=none,form=backward"])
    assert [each.name for each in case.job.operands] == ["x", "b"]
    assert [each.values.shape for each in case.expected] == [(2, 4, 3), (4,)]


def test_a_keyword_goes_to_the_call_that_has_the_operands():
    assert added(NORM, Choices({"w": (), "b": ()}))["eps=0.5"].torch.endswith("eps=eps).clone()")


def test_a_combination_that_torch_refuses_is_left_out():
    cases = added(SUM, Choices(valid=lambda dim=1, keepdim=False: not (keepdim and dim is None)))
    assert "dim=none" in cases and "dim=none,keepdim=true" not in cases


def test_a_variant_keeps_its_id():
    own = Variant("dim=0", {"x": (2, 2), "dim": 0})
    assert added(SUM, Choices(), variants=[own])["dim=0"].operands[0].shape == (2, 2)


def test_a_default_backward_pass_meets_the_layouts_that_layers_hand_on():
    cases = added(NORM, default_backward=("float32", "float16"))
    assert set(cases) == {
        "form=backward",
        "form=backward,layout=transposed",
        "dtype=float16,form=backward",
    }


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"choices": [{"dim": [0]}]}, "choices that cannot be made"),
        ({"choices": [Choices({"dim": 3})]}, "choices that cannot be made"),
        ({"choices": [Choices()], "torch": "x + dim"}, "no call that could take keepdim"),
        ({"default_backward": ("float32",)}, "default_backward"),
    ],
)
def test_a_slip_is_refused_as_the_probe_loads(fields, message):
    with pytest.raises(ValueError, match=message):
        validated(dataclasses.replace(SUM, **fields))
