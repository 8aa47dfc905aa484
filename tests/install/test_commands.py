"""scripts/scan and the GitHub Action, run for real."""

import json
import shutil
import subprocess
import venv

import pytest
import yaml

from bootstrap import pip_wheel
from bootstrap.environment import CHECKOUT
from tests.install import offline
from tests.support.cli import environment
from tests.support.plants import CHATTY
from tests.support.platforms import ANY_DEVICE, WINDOWS, needs_sh, require, site_packages

pytest.importorskip("hatchling")

NARROW = ("--quick", "--probe", "repeat", "--device", "cpu", "--format", "json")
ACTION = yaml.safe_load((CHECKOUT / "action.yml").read_text())


def prepared(home, name):
    """An environment that holds devcheck's dependencies, so that pip needs no index."""
    folder = home / f"devcheck-{name}"
    venv.create(folder, symlinks=not WINDOWS)
    offline.lend_packages(folder)
    (folder / "whole").touch()
    return folder


def run(*command, home, **variables):
    return subprocess.run(
        command,
        env=environment({**offline.VARIABLES, "DEVCHECK_VENVS": home, **variables}),
        cwd=home,
        capture_output=True,
        text=True,
    )


def scan(*arguments, **variables):
    return run(CHECKOUT / "scripts" / ("scan.cmd" if WINDOWS else "scan"), *arguments, **variables)


def path_of(folder, *programs):
    folder.mkdir(exist_ok=True)
    for program in () if WINDOWS else programs:
        (folder / program).symlink_to(shutil.which(program))
    return folder


@pytest.fixture
def without_torch(tmp_path):
    require(needs_sh)
    venv.create(tmp_path / "theirs", symlinks=True)
    path = path_of(tmp_path / "theirs" / "bin", "sh", "dirname", "readlink")
    return {"PATH": path, "VIRTUAL_ENV": path.parent}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return prepared(tmp_path_factory.mktemp("venvs"), "scan")


@pytest.fixture(scope="module")
def first(own):
    """The run that installs devcheck."""
    # Neither the working folder nor PYTHONPATH may replace what devcheck imports.
    (own.parent / "typer.py").write_text("raise SystemExit(9)")
    return scan(*NARROW, home=own.parent, PYTHONPATH=own.parent)


def test_it_examines_the_users_torch_and_installs_only_once(own, first):
    assert first.returncode == 0, first.stderr
    [progress] = first.stderr.splitlines()
    assert "installing devcheck" in progress
    report = json.loads(first.stdout)
    assert report["facts"]["interpreter"]["origin"] == "VIRTUAL_ENV"
    assert {result["status"] for result in report["results"]} == {"pass"}
    assert not list(site_packages(own).glob("torch*"))

    second = scan("--device", "no such thing", home=own.parent)
    assert (second.returncode, len(second.stderr.splitlines())) == (2, 1), second.stderr


@pytest.mark.extended
def test_it_brings_a_torch_when_the_user_has_none(own, first, tmp_path, without_torch):
    shutil.copytree(own, tmp_path / own.name, symlinks=True)
    wheels = tmp_path / "wheels"
    wheels.mkdir()
    variables = {"home": tmp_path, "PIP_FIND_LINKS": wheels, **without_torch}
    # Both Pythons chatter, and neither the installer's questions nor the report may suffer.
    for prefix in (tmp_path / own.name, without_torch["VIRTUAL_ENV"]):
        (site_packages(prefix) / "chatty.pth").write_text(f"{CHATTY}; print(flush=True)")

    failed = scan(*NARROW, **variables)
    assert "could not install torch; scanning without it" in failed.stderr
    assert (failed.returncode, json.loads(failed.stdout)["verdict"]["passed"]) == (1, False)

    offline.write_wheel(wheels, "torch", "2.13.0", {"real.pth": str(offline.OUR_PACKAGES)})
    done = scan(*NARROW, **variables)
    report = json.loads(done.stdout)
    assert (done.returncode, report["facts"]["interpreter"]["origin"]) == (0, "devcheck")
    assert {result["status"] for result in report["results"]} == {"pass"}
    theirs = site_packages(without_torch["VIRTUAL_ENV"])
    assert [path.name for path in theirs.iterdir()] == ["chatty.pth"]


@pytest.mark.slow
def test_a_new_environment_gets_pip_and_a_failed_install_is_said(tmp_path):
    if not pip_wheel.shipped_pip():
        pytest.skip("this Python would download pip")
    done = scan(home=tmp_path, PIP_NO_BUILD_ISOLATION=None)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.splitlines()[-1].startswith("devcheck: pip could not install devcheck")
    assert "No matching distribution found for hatchling" in done.stderr
    assert "Successfully installed pip" not in done.stderr
    assert (site_packages(tmp_path / "devcheck-scan") / "pip").is_dir()


@needs_sh
def test_it_installs_with_no_streams_in_a_deleted_folder(tmp_path):
    prepared(tmp_path, "scan")
    script = 'mkdir gone; cd gone; rmdir ../gone; exec "$@" <&- >&- 2>&-'
    arguments = ("--probe", "empty_strided", "--device", ANY_DEVICE, "-o", tmp_path / "report.json")
    done = run("sh", "-c", script, "sh", CHECKOUT / "scripts" / "scan", *arguments, home=tmp_path)
    assert done.returncode == 0
    assert json.loads((tmp_path / "report.json").read_text())["verdict"]["passed"]


def test_no_python_gets_one_line(tmp_path):
    done = scan(home=tmp_path, PATH=path_of(tmp_path / "bin", "sh", "dirname", "readlink"))
    assert done.returncode == 2
    assert done.stderr == "devcheck: needs Python 3.10 or later, and PATH has none\n"


def test_a_folder_that_cannot_be_written_gets_one_line(tmp_path):
    (tmp_path / "file").touch()
    done = scan(home=tmp_path, DEVCHECK_VENVS=tmp_path / "file" / "folder")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "set DEVCHECK_VENVS" in done.stderr


@pytest.fixture(scope="module")
def runner_temp(tmp_path_factory):
    require(needs_sh)
    return prepared(tmp_path_factory.mktemp("runner"), "action").parent


def act(runner_temp, inputs, **variables):
    """The action's step as a runner starts it, and what it wrote as outputs."""
    (step,) = ACTION["runs"]["steps"]
    context = {"${{ runner.temp }}": runner_temp}
    for name, declared in ACTION["inputs"].items():
        context[f"${{{{ inputs.{name} }}}}"] = inputs.get(name, declared.get("default", ""))
    outputs = runner_temp / "outputs"
    outputs.write_text("")
    done = run(
        *(step["shell"], "-ec", step["run"]),
        home=runner_temp,
        GITHUB_ACTIONS="true",
        GITHUB_ACTION_PATH=CHECKOUT,
        GITHUB_OUTPUT=outputs,
        GITHUB_STEP_SUMMARY=runner_temp / "summary",
        **{name: context[expression] for name, expression in step["env"].items()},
        **variables,
    )
    return done, outputs.read_text()


def test_the_action_passes_and_its_inputs_stay_text(runner_temp):
    name = "$(touch ran); `touch ran` $HOME *"
    inputs = {
        "output": f"{name}.json\n  b.xml\n",
        "args": f"--probe empty_strided --device {ANY_DEVICE} -o '{name}.md'",
    }
    done, outputs = act(runner_temp, inputs)
    assert (done.returncode, outputs) == (0, "passed=true\n"), done.stderr
    written = {path.name for path in runner_temp.iterdir()}
    assert {f"{name}.json", f"{name}.md", "b.xml", "summary"} <= written
    assert "ran" not in written
    assert "${{" not in ACTION["runs"]["steps"][0]["run"]


def test_the_action_fails_a_job_that_lacks_torch_and_brings_none(runner_temp, without_torch):
    inputs = {"require": "torch:cpu, rocm:7", "args": "--quick --device cpu"}
    done, outputs = act(runner_temp, inputs, **without_torch)
    assert (done.returncode, outputs) == (1, "passed=false\n"), done.stderr
    assert "::error title=devcheck failed::" in done.stderr
    reasons = " ".join(
        json.loads((runner_temp / "devcheck.json").read_text())["verdict"]["reasons"]
    )
    assert "torch:cpu" in reasons and "rocm:7" in reasons


@pytest.mark.parametrize("name", ["fail-on", "policy", "baseline", "python", "args"])
def test_a_bad_input_of_the_action_is_named(name, runner_temp):
    done, _ = act(runner_temp, {name: "'wrong"})
    assert done.returncode == 2
    assert ("`args`" if name == "args" else "'wrong") in done.stderr.splitlines()[-1]
