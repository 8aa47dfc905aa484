"""Each call's line, library line and module, from the stack to the reports."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

import devcheck
from devcheck.model.location import Location
from devcheck.workload.file import save_workload
from devcheck.workload.naming import case_id
from tests.support.cli import scan
from tests.support.in_process import run_in_process
from tests.support.plants import planted
from tests.workload.tracing import call, signatures, site, tensor, trace, workload_of

LIBRARY = """\
import torch
class Block(torch.nn.Module):
    def forward(self, x):
        return torch.nn.functional.silu(x)
class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = torch.nn.Sequential(*(Block() for _ in range(100)))
    def forward(self, x):
        return self.blocks(x)
def train(model):
    model(torch.ones(2, requires_grad=True)).sum().backward()
"""
# IPython is a stand-in here: the two names by which a real one knows its cells.
WITHOUT_A_MODE = """\
import json, sys, threading, types, torch
sys.path.append(sys.argv[1])
from tracer.sites import locate
seen = {}
model = torch.nn.Sequential(torch.nn.Tanh(), torch.nn.Sequential(torch.nn.Linear(2, 2)))
def backward(name):
    y = model(torch.ones(2, 2))
    y.grad_fn.register_hook(lambda *_: seen.update({name: locate(sys._getframe().f_back)}))
    y.sum().backward()
backward("backward")
model[1][0].register_forward_hook(lambda *_: seen.update(forward=locate(sys._getframe(1))))
model.forward(torch.ones(2))
shell = types.SimpleNamespace(compile=types.SimpleNamespace(_filename_map={"/k/81.py": 3}))
sys.modules["IPython"] = types.SimpleNamespace(get_ipython=lambda: shell)
exec(compile("pass\\nseen['cell'] = locate()", "/k/81.py", "exec"))
timed = compile("seen['magic'] = locate()", "<timed exec>", "exec")
run_cell_magic = eval("lambda: exec(timed)")
run_cell_magic.__code__ = run_cell_magic.__code__.replace(co_name="run_cell_magic")
exec(compile("run_cell_magic()", "/k/81.py", "exec"))
print(json.dumps(seen))
"""


def at(comment):
    return site("in_modules.py", comment)


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    package = folder / "target" / "shelf"
    package.mkdir(parents=True)
    package.with_name("shelf-1.0.dist-info").mkdir()
    (package / "__init__.py").write_text(LIBRARY)
    done, workload = trace(folder / "w.json", "in_modules.py", env={"PYTHONPATH": package.parent})
    assert done.returncode == 0, done.stderr
    return workload, folder / "w.json"


def locations(traced, op):
    return [at for each in signatures(traced[0], op) for at in each.get("locations", [])]


@pytest.mark.parametrize(
    ("op", "modules"),
    [
        ("tan", {"layers.0.1", "layers.1.1", "layers.2.1"}),
        ("sigmoid_backward", {"layers.0.0", "layers.1.0", "layers.2.0"}),
        ("erf", {"heads.erf"}),
        ("expm1", {"heads.expm1"}),
        ("atan", {"heads.atan"}),
        ("asinh", {"heads.asinh"}),
        ("softplus", {"1"}),
        ("ceil", {"0", "0.0"}),
        ("trunc", {"0"}),
        ("sinh", set()),
    ],
)
def test_a_module_is_named_as_the_outermost_one_names_it(traced, op, modules):
    assert signatures(traced[0], op)
    assert {path for at in locations(traced, op) for path in at.get("modules", [])} == modules


@pytest.mark.parametrize("op", ["silu", "silu_backward"])
def test_a_librarys_line_starts_at_its_package(traced, op):
    found = locations(traced, op)
    lines = {(each["site"], each["library"]) for each in found}
    assert lines == {(at(comment), "shelf/__init__.py:4") for comment in ("train", "again")}
    modules = {path for each in found for path in each["modules"]}
    assert modules == {f"blocks.{index}" for index in range(100)}


def test_torch_is_the_library_only_where_there_is_no_other(traced):
    assert locations(traced, "softplus")[0]["library"].startswith("torch/nn/modules/activation.py:")
    assert not [each for each in locations(traced, "tan") if "library" in each]
    assert "locations" not in signatures(traced[0], "floor")[0]


def test_it_needs_no_mode_and_no_set_up():
    command = [sys.executable, "-c", WITHOUT_A_MODE, Path(devcheck.__file__).parent]
    seen = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert {name: (site, module) for name, (site, _, module) in seen.items()} == {
        "backward": (["<string>", 9], "1.0"),
        "forward": (["<string>", 12], "1.0"),
        "cell": (["Cell In[3]", 2], ""),
        "magic": (["Cell In[3]", 2], ""),
    }


def test_a_replays_finding_names_the_modules(traced, tmp_path):
    _, report = scan(
        *("--workload", traced[1], "--device", "cpu", "--probe", "tan:*call=*"),
        env=planted(tmp_path, 'plant("tan")(lambda real, x: real(x) + 1)'),
    )
    (finding,) = (each for each in report["findings"] if each["sites"])
    assert finding["sites"] == [at("own")]
    assert finding["modules"] == ["layers.0.1", "layers.1.1", "layers.2.1"]


WIDE = replace(
    call("sin", tensor(3, dtype="float64"), self=tensor(3, dtype="float64")),
    locations=(Location("app.py:1", "shelf/rope.py:7", ("layers.3.rope",)),),
)


@pytest.mark.parametrize("suffix", ["txt", "md", "html", "xml"])
def test_each_format_shows_them(tmp_path, capfd, suffix):
    save_workload(workload_of(WIDE), tmp_path / "w.json")
    output = tmp_path / f"report.{suffix}"
    run_in_process(capfd, "predict", tmp_path / "w.json", "--target", "mps@2.5.1", "-o", output)
    text = " ".join(output.read_text().replace("\\", "").split())
    assert "in module layers.3.rope, through shelf/rope.py:7" in text


def test_a_case_id_does_not_depend_on_them():
    assert case_id(WIDE) == case_id(replace(WIDE, locations=()))
