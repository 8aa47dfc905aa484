"""A program that works still works, and gives the same values, when it is traced."""

import subprocess
import sys

import pytest

from tests.workload.tracing import PROGRAMS, signatures, site, trace

PROGRAM = "torch_features.py"
QUICK = ["flex", "cond", "conjugates", "sparse", "traced_sizes", "constructors"]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="torch lacks some of them there"),
]


def compared(folder, features, python=sys.executable):
    command = [PROGRAM, *features.split()]
    plain = subprocess.run([python, *command], cwd=PROGRAMS, capture_output=True, text=True)
    done, workload = trace(folder / "w.json", *command, python=python)
    assert (plain.returncode, done.returncode) == (0, 0), done.stderr
    assert done.stdout.splitlines() == plain.stdout.splitlines()
    assert " raised " not in done.stdout
    return workload


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    done, workload = trace(tmp_path_factory.mktemp("features") / "w.json", PROGRAM, *QUICK)
    return workload, done.stdout


def test_nothing_raises_and_conjugates_hold(quick):
    printed = dict(line.split(" ", 1) for line in quick[1].splitlines())
    assert list(printed) == QUICK
    assert " raised " not in quick[1]
    # The sum of an identity matrix of three rows.
    assert printed["conjugates"] == "3"


def test_a_higher_order_op_is_listed_as_not_checked(quick):
    listed = {each["what"]: each["sites"] for each in quick[0]["not_checked"]}
    for name in ("cond", "flex_attention"):
        assert listed[name] == [site(PROGRAM, name)]


def test_a_sparse_call_has_its_layout(quick):
    calls = signatures(quick[0], "_sparse_addmm")
    layouts = {each["arguments"][1]["value"]["layout"] for each in calls}
    assert layouts == {"sparse_coo", "sparse_csr"}


@pytest.mark.extended
def test_every_feature(tmp_path):
    workload = compared(tmp_path, "")
    parallel = [
        path
        for each in signatures(workload, "gelu_backward")
        for at in each.get("locations", [])
        if at["site"] == site(PROGRAM, "parallel")
        for path in at["modules"]
    ]
    assert parallel == ["module.1"]


def test_an_old_torch(tmp_path, old_python):
    features = "autograd conjugates sparse subclasses constructors transforms checkpoints"
    compared(tmp_path, features, old_python)
