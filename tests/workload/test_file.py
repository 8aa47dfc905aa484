"""A workload file comes from anyone: it is read strictly, and none of its text becomes code."""

import ast
import contextlib
import copy
import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from devcheck.model.errors import BadInputError
from devcheck.workload.aten import ops
from devcheck.workload.file import load_workload, save_workload
from devcheck.workload.predict import predict
from devcheck.workload.replay import plan_workload
from tests.workload.tracing import VERSION_1, call, tensor, workload_of

DOCUMENT = json.loads(VERSION_1.read_text())
HOSTILE = [
    "__import__('os').system('id')",
    "x); import os; (x",
    "x\nimport os",
    "exec",
    "lambda",
    "torch",
    "__class__",
    "from_file",
    "{self.__class__}",
    '")',
]
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.sampled_from([0, -1, 1, 2, 2**31, 2**63 - 1, 2**70])
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.sampled_from(HOSTILE)
    | st.sampled_from(sorted(ops().histories))
    | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)
CALLABLE = {"float", "complex", "list", "tuple", "len", "set", "all", "sorted", "range", "slice"}
CALLABLE |= {"isinstance", "getattr", "enumerate", "abs", "zip"}


def places(node):
    """Each container in a JSON document, with each of its keys."""
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from places(node[key])


def sources(workload):
    checks, _ = plan_workload(workload, whole_shapes=False, seed=0)
    return [
        text
        for c in checks
        for text in (
            c.torch,
            *(way.torch for way in c.workarounds),
            *(c.call.texts.values() if c.call else ()),
        )
    ]


def assert_harmless(source):
    for node in ast.walk(ast.parse(source)):
        assert not isinstance(node, ast.Import | ast.ImportFrom | ast.Lambda | ast.JoinedStr)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            assert node.func.id in CALLABLE
        if isinstance(node, ast.Attribute) and node.attr.startswith("__"):
            assert ast.unparse(node.value) == "torch.ops.aten"
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            assert not set(node.value) & set("/'\"\n ")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "w.json"


def test_the_first_version_still_opens_and_keeps_its_case_ids():
    checks, summary = plan_workload(load_workload(VERSION_1), whole_shapes=False, seed=0)
    assert (summary.not_checked, len(checks)) == ([], summary.signatures)
    assert "repeat:dtype=float32,shape=2x300x400,call=b9502134" in [check.id for check in checks]


def test_saving_loses_nothing(path):
    save_workload(load_workload(VERSION_1), path)
    assert load_workload(path) == load_workload(VERSION_1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_what_windows_shells_write_is_read(path, encoding):
    path.write_bytes(VERSION_1.read_text().replace("\n", "\r\n").encode(encoding))
    assert load_workload(path) == load_workload(VERSION_1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (VERSION_1.read_text()[:900], "is truncated"),
        (json.dumps({**DOCUMENT, "workload_version": 2}), "upgrade devcheck"),
        ('{"schema_version": 1, "results": []}', "not a devcheck workload"),
        ('{"signatures":' + "[" * 100_000, "nested too deeply"),
    ],
    ids=["empty", "truncated", "newer", "report", "deep"],
)
def test_a_bad_file_gets_its_cause(path, text, cause):
    path.write_text(text)
    with pytest.raises(BadInputError, match=cause):
        load_workload(path)


@settings(max_examples=250)
@given(st.data())
def test_a_changed_file_is_refused_or_harmless(path, data):
    signature = copy.deepcopy(data.draw(st.sampled_from(DOCUMENT["signatures"])))
    for _ in range(data.draw(st.integers(1, 2))):
        container, key = data.draw(st.sampled_from(list(places(signature))))
        container[key] = data.draw(VALUES)
    path.write_text(json.dumps({**DOCUMENT, "signatures": [signature]}))
    with contextlib.suppress(BadInputError):
        workload = load_workload(path)
        for source in sources(workload):
            assert_harmless(source)
        assert "pass" not in {result.status for result in predict(workload, "mps").results}


@given(st.integers(0, len(VERSION_1.read_bytes())), st.binary(max_size=4), st.integers(0, 9))
@example(0, b"\xff\xfe", 0)
def test_damaged_bytes_are_refused_or_read(path, position, inserted, removed):
    data = VERSION_1.read_bytes()
    path.write_bytes(data[:position] + inserted + data[position + removed :])
    try:
        assert load_workload(path).workload_version == 1
    except BadInputError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize(
    "signature",
    [
        call("from_file", tensor(4), filename="secrets"),
        call("_print", s="hello"),
        call("gelu", tensor(2), self=tensor(2), approximate="/etc/passwd"),
        call("as_strided", tensor(99), self=tensor(2), size=(99,), stride=(1,)),
        call("zeros", tensor(1), size=(2**20, 2**20)),
        call("eye", tensor(1, 1), n=50_000),
        call("constant_pad_nd", tensor(2), self=tensor(2), pad=(0, 2**32)),
        call("upsample_nearest1d", tensor(1, 1, 2), self=tensor(1, 1, 2), output_size=(2**32,)),
        call("mul.Tensor", tensor(1), self=tensor(60_000, 1), other=tensor(60_000)),
    ],
    ids=lambda signature: signature.op,
)
def test_calls_that_reach_outside_or_hide_their_size_are_not_replayed(signature):
    assert sources(workload_of(signature)) == []
