"""A wheel and a git URL install, and scan far from the checkout."""

import json
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest

from bootstrap.environment import CHECKOUT
from tests.install import offline
from tests.support.cli import environment
from tests.support.plants import CHATTY, at_startup
from tests.support.platforms import PROGRAMS, WINDOWS, python_of, site_packages

pytestmark = pytest.mark.slow

pytest.importorskip("hatchling")


def run(*command, env=None, **options):
    # What is installed is then compiled once.
    variables = environment({**offline.VARIABLES, "PYTHONDONTWRITEBYTECODE": None, **(env or {})})
    done = subprocess.run(command, env=variables, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    if not shutil.which("git"):
        pytest.skip("needs git")
    folder = tmp_path_factory.mktemp("source")
    for name in ("devcheck", "probes", "scripts"):
        shutil.copytree(CHECKOUT / name, folder / name, ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / name, folder)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com")
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "-m", "Everything")
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    """Built from the source archive, so that what the archive lacks shows too."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source)
    return next(folder.glob("devcheck_gpu-*-py3-none-any.whl"))


def test_devcheck_is_the_only_top_level_package(wheel):
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith((".dist-info", ".pth"))} == {"devcheck"}


def test_the_wheel_holds_every_table_template_and_probe(source, wheel):
    tracked = run("git", "-C", source, "ls-files", "devcheck", "probes").splitlines()
    expected = {name if name.startswith("devcheck/") else f"devcheck/{name}" for name in tracked}
    held = {name for name in zipfile.ZipFile(wheel).namelist() if name.startswith("devcheck/")}
    assert held == expected - {"devcheck/files/stdout.pth"}


def installed(what, prefix):
    venv.create(prefix, symlinks=not WINDOWS)
    offline.lend_packages(prefix)
    run(python_of(prefix), "-m", "pip", "install", "--no-compile", what)
    return site_packages(prefix)


@pytest.fixture(scope="module")
def prefix(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    installed(wheel, folder)
    return folder


def test_unbuffered_chatter_leaves_devchecks_stdout_and_no_other_programs(prefix, tmp_path):
    (site_packages(prefix) / "chatty.pth").write_text("import os; os.write(1, b'pth ')")
    options = {"env": {**at_startup(tmp_path, CHATTY), "PYTHONUNBUFFERED": 1}, "cwd": tmp_path}
    python = python_of(prefix)
    try:
        for command in ([prefix / PROGRAMS / "devcheck"], [python, "-m", "devcheck"]):
            assert json.loads(run(*command, "schema", **options))
        assert run(python, "-m", "devcheck.suitable_torch", **options).startswith("torch")
        assert run(python, "-c", "", "devcheck", **options).endswith("pth hello\ngoodbye\n")
    finally:
        (site_packages(prefix) / "chatty.pth").unlink()


def test_the_wheel_scans_a_torch_that_it_does_not_have(prefix, tmp_path):
    python = python_of(prefix)
    home = run(python, "-c", "import devcheck; print(devcheck.__file__)", cwd=tmp_path)
    assert home.startswith(str(prefix))
    scan = ("scan", "--quick", "--probe", "repeat", "--device", "cpu", "--format", "json")
    report = json.loads(run(prefix / PROGRAMS / "devcheck", *scan, "-o", "a.html", cwd=tmp_path))
    assert {(each["probe"], each["status"]) for each in report["results"]} == {("repeat", "pass")}
    assert report["facts"]["interpreter"]["origin"] == "VIRTUAL_ENV"
    assert "repeat" in (tmp_path / "a.html").read_text()


def test_a_git_url_installs_the_very_files_of_the_wheel(source, wheel, tmp_path):
    packages = installed(f"git+{source.as_uri()}", tmp_path)
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if name.startswith("devcheck/")]
        assert [n for n in names if (packages / n).read_bytes() != archive.read(n)] == []
    assert shutil.which("devcheck", path=tmp_path / PROGRAMS)
