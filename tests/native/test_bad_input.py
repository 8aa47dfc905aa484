"""Bad input ends with one line and exit code 2, before any probe has run."""

import os
import sys
from pathlib import Path

import pytest

from devcheck.facts.native.collect import read_native
from devcheck.model.errors import BadInputError
from tests.native.builders import cargo_lock, write
from tests.support.in_process import run_in_process
from tests.support.platforms import needs_elf, posix_only

PROGRAM = Path(sys.executable).read_bytes()
TCH = cargo_lock({"tch": "0.15.0"})
CONFLICT = "<<<<<<< HEAD\ntorch==2.5.1\n=======\ntorch==2.4.0\n>>>>>>> main\n"
ALIASES = "- &a0 x\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("flag", "files", "cause"),
    [
        ("binary", {}, "does not exist"),
        ("binary", {"it": ""}, "is empty"),
        ("binary", {"it": "#!/bin/sh\n"}, "is a script"),
        ("binary", {"it": b"MZ\x90\0"}, "is a Windows program"),
        ("binary", {"it": b"\xcf\xfa\xed\xfe"}, "is a macOS program"),
        ("binary", {"it": "fn main() {}"}, "is not an ELF file"),
        pytest.param(
            "binary", {"it": PROGRAM[:2000]}, "is a damaged or cut-off ELF file", marks=needs_elf
        ),
        ("binary", {"it/file": ""}, "is a folder"),
        ("libtorch", {}, "does not exist"),
        ("libtorch", {"it": b"PK\x03\x04"}, "give the unpacked folder"),
        ("libtorch", {"it/lib/libz.so": ""}, "is not a libtorch folder"),
        ("libtorch", {"it/version.py": "__version__ = '0.20.1+cpu'"}, "is not a libtorch folder"),
        ("project", {}, "does not exist"),
        ("project", {"it": ""}, "give the folder that holds it"),
        ("project", {"it/main.py": ""}, "holds no Cargo.lock"),
        ("project", {"it/Cargo.toml": ""}, "cargo generate-lockfile"),
        ("project", {"it/Cargo.lock": ""}, "it lists no package"),
        ("project", {"it/Cargo.lock": TCH[:-9]}, "is malformed"),
        ("project", {"it/Cargo.lock": "[[package]]\nname = 3"}, "package[0].name"),
        ("project", {"it/Cargo.lock": "a = " + "[" * 5000}, "nested too deeply"),
        ("project", {"it/conda-lock.yml": ""}, "it is empty"),
        ("project", {"it/uv.lock": ""}, "it is empty"),
        ("project", {"it/uv.lock": CONFLICT}, "line 1"),
        ("project", {"it/requirements.txt": CONFLICT}, "'<<<<<<< HEAD' is not a requirement"),
        ("project", {"it/requirements.txt": "torch=2.5.1"}, "is not a requirement"),
        ("project", {"it/requirements.txt": "torch   2.5.1"}, "is not a requirement"),
        ("project", {"it/requirements.txt": "-r gone.txt"}, "'gone.txt', which does not exist"),
        ("project", {"it/requirements.txt": PROGRAM[:2000]}, "is not a text file"),
        ("project", {"it/environment.yml": "dependencies: 3"}, "Expected `array`"),
        ("project", {"it/environment.yml": "a: [\n"}, "is malformed"),
        ("project", {"it/pixi.lock": "- " * 500_000}, "nested too deeply"),
        ("project", {"it/pixi.lock": ALIASES}, "values, with aliases expanded"),
        ("project", {"it/environment.yml": "dependencies:\n\t- numpy"}, "is malformed: line 2: "),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_cause_is_named(tmp_path, flag, files, cause):
    flags = {"libtorch": None, "binary": None, "project": None, flag: write(tmp_path, files) / "it"}
    with pytest.raises(BadInputError) as raised:
        read_native(**flags)
    (line,) = str(raised.value).splitlines()
    assert cause in line and str(tmp_path / "it") in line


@posix_only("FIFOs")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(BadInputError, match="not a regular file"):
        read_native(None, tmp_path / "pipe", None)


@pytest.mark.parametrize("flag", ["--binary", "--libtorch", "--project"])
def test_the_command_exits_with_2_and_keeps_the_old_report(tmp_path, flag, capfd):
    report = write(tmp_path, {"report.json": "earlier"}) / "report.json"
    done = run_in_process(capfd, "scan", "--device", "libtorch", flag, tmp_path, "-o", report)
    assert (done.returncode, done.stdout, report.read_text()) == (2, "", "earlier")
    (line,) = done.stderr.splitlines()
    assert line.startswith(f"devcheck: {flag} {tmp_path} ")
