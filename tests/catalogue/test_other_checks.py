"""Probes that need a package, measure something, or take several devices."""

import re

import pytest

from devcheck.authoring import Kernel, Probe, Tensor, Variant
from devcheck.catalogue.expand import expand
from devcheck.catalogue.load import load_probes
from devcheck.catalogue.prepare import prepare
from devcheck.catalogue.validate import validated
from devcheck.model.device import Device, Stack
from devcheck.scanner.device_run import DeviceRun
from devcheck.scanner.discovery import StackSession, Target
from devcheck.scanner.options import ScanOptions
from tests.support.in_process import quick_scan
from tests.support.scans import findings, results, statuses

PROBES = """
from devcheck.authoring import Probe, Tensor, values

def probe(name, torch, **fields):
    return Probe(f"own.{name}", {"x": Tensor((3, 4))}, torch, dtypes=["float32"], **fields)

PROBES = [
    probe("declared", "no_such_package.f(x)", op="clone(x)", needs=["no_such_package"]),
    probe("undeclared", "import no_such_package\\nx", op="clone(x)"),
    probe("broken", "x", op="clone(x)", needs=["json.no_such_part"]),
    probe("forgets", "-x", op="neg(x)", measures={"forgotten": "s"}),
    probe("many", "x", measures={"many": "s"}),
    probe("imaginary", "1j", measures={"imaginary": "s"}),
    probe("axis", "x", op="softmax(x, 7)"),
    probe("output", "-x", op="neg(x)[1]"),
    probe("present", "x * cmath.cos(0).real", op="clone(x)", needs=["cmath"]),
    probe("both", "-x, 2.5, 3", op="neg(x)", measures={"rate.{dtype}": "GB/s", "count": "ops"}),
    probe("alone", "0.25", measures={"latency": "s"}),
    probe("miscalculates", "x, 7.0", op="neg(x)", measures={"unearned": "s"}),
    probe("nan", "math.nan", measures={"nonsense": "s"}),
    probe("pair", "x.to(devices[1]).to(device)", op="clone(x)", devices=2),
    probe("noisy", "x + torch.randn_like(x)"),
    probe("drawn", "torch.randint(1000, x.shape)"),
    Probe(
        "own.threshold",
        {"x": Tensor((9,), values(0.5, -0.5, 0.25, -0.25, 1.5, 2.5, 3.5, 4.5, 5.5))},
        "(x.abs() == 0.5) + x * (1 if x.dtype == torch.float64 else 1.01)",
        dtypes=["float32"],
    ),
    probe("steady", "x.exp()"),
]
"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "own.py").write_text(PROBES)
    return quick_scan("cpu", probe=["own.*"], probe_folders=[folder])[1]


def test_an_absent_package_is_no_bug_of_the_backend(report):
    assert statuses(report, probe="own.present") == {"pass"}
    broken, finding = findings(report, code="tool-missing")
    assert "no working json.no_such_part" in broken["message"]
    assert finding["cause"] == "library-missing" and "no_such_package" in finding["message"]
    for probe in ("own.declared", "own.undeclared"):
        assert statuses(report, probe=probe) == {"skipped"}
        assert probe in finding["cases"]


def test_only_what_passing_cases_measured_is_kept(report):
    assert [tuple(each.values())[:5] for each in report["measurements"]] == [
        ("cpu", "latency", 0.25, "s", None),
        ("cpu", "rate.float32", 2.5, "GB/s", None),
        ("cpu", "count", 3, "ops", None),
    ]
    assert statuses(report, probe="own.miscalculates") == statuses(report, probe="own.nan")
    assert statuses(report, probe="own.nan") == {"wrong"}


def test_a_reference_that_varies_judges_nothing(report):
    assert statuses(report, probe="own.steady") == {"pass"}
    for result in (*results(report, case="own.noisy"), *results(report, case="own.drawn")):
        assert (result["status"], "varies from run to run" in result["detail"]) == ("skipped", True)


def test_an_element_on_a_threshold_hides_no_error_in_the_others(report):
    assert statuses(report, case="own.threshold") == {"wrong"}


def test_a_probe_of_two_devices_says_why_a_lone_one_is_left_out(report):
    [result] = results(report, case="own.pair")
    assert (result["status"], result["detail"]) == ("skipped", "it needs 2 devices of one kind")


@pytest.mark.parametrize("name", ["forgets", "many", "imaginary", "axis", "output"])
def test_a_slip_that_shows_only_when_it_runs_is_blamed_on_the_probe(report, name):
    assert statuses(report, probe=f"own.{name}") == {"skipped"}
    [finding] = findings(report, code="case-not-made")
    assert f"own.{name}" in finding["message"]


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"op": "softmx(x, 1)"}, "did you mean 'softmax'"),
        ({"op": "neg"}, "not a call"),
        ({"op": "neg(x"}, "op='neg"),
        ({"op": 3}, "give text"),
        ({"op": "igamma(x)"}, "no reference"),
        ({"op": "neg(y)"}, "y is neither an input nor an argument"),
        ({"op": "neg(x)", "variants": [Variant("a=b", {"x": None})]}, "x is neither"),
        ({"op": "neg(x, 1)"}, "neg takes self"),
        ({"op": "add(x)"}, "'other'"),
        ({"op": "avg_pool2d(x, 2)"}, "takes keywords"),
        ({"needs": "scipy"}, "`import` takes"),
        ({"needs": ["scikit-learn"]}, "`import` takes"),
        ({"needs": None}, "`import` takes"),
        ({"measures": ["latency"]}, "to its unit"),
        ({"measures": {"latency": 1}}, "to its unit"),
        ({"measures": {"rate.{size}": "s"}}, "an argument in braces"),
        ({"measures": {"rate{": "s"}}, "Single '{'"),
        ({"devices": "2"}, "how many"),
        ({"devices": 0}, "how many"),
        ({"torch": "x.to(devices[1])"}, "2 or more"),
    ],
)
def test_a_slip_is_named_as_the_probe_loads(fields, why):
    with pytest.raises(ValueError, match=f"^own has .*{re.escape(why)}"):
        validated(Probe("own", {"x": Tensor((3, 4))}, **{"torch": "-x"} | fields))


def test_our_own_probes_have_no_slips():
    assert all(map(validated, load_probes()))


def test_what_only_torch_can_do_is_not_asked_of_a_kernel():
    fields = {"needs": ["time"], "measures": {"latency": "s"}, "devices": 2}
    probe = Probe(
        "own", {"x": Tensor((3,))}, "x, 1", op="clone(x)", kernel=Kernel("out = x;"), **fields
    )
    check = next(expand(probe, "wgpu", full=False, seed=0))
    assert (check.needs, check.measures, check.devices) == ((), {}, 1)


def test_each_device_is_paired_with_the_next_selected_one():
    """On stand-ins for three cards, of which --device leaves out the first."""
    stack = StackSession.__new__(StackSession)
    stack.options, stack.stack = ScanOptions(), Stack("torch")
    cards = [Device(f"cuda:{n}", "torch", "", False, "cuda", selected=n > 0) for n in range(3)]
    stack._targets = {"cuda": [Target(card, stack, {}, n) for n, card in enumerate(cards)]}
    probe = Probe("pair", {"x": Tensor(())}, "x.to(devices[1])", op="clone(x)", devices=2)
    check = next(expand(probe, "torch", full=False, seed=0))
    for own, other in ((1, 2), (2, 1)):
        [paired] = DeviceRun(stack._targets["cuda"][own], [check], None, None)._checks
        source = prepare(paired).job.program.source
        assert f"devices = [device, torch.device(device.type, {other})]" in source
