"""Run the command in the test's own process, for tables too long to start Python for each row."""

import functools
import json
import os
import sys
from subprocess import CompletedProcess
from unittest import mock

import pytest
import typer

from devcheck import api
from devcheck.cli import main
from devcheck.render.json import render
from tests.support.cli import environment
from tests.support.platforms import needs_software_drivers, needs_vulkan, require

# Building the parser takes longer than most of these commands.
_parser_of = functools.cache(typer.main.get_command)


def run_in_process(capfd, *arguments):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ending:
        patch.setattr(sys, "argv", ["devcheck", *map(str, arguments)])
        patch.setattr(typer.main, "get_command", _parser_of)
        for name in {"GITHUB_ACTIONS", "FORCE_COLOR"}.intersection(os.environ):
            patch.delenv(name)
        main()
    return CompletedProcess(arguments, ending.value.code, *capfd.readouterr())


def quick_scan(*devices, probe=None, env=None, level="quick", **options):
    """As `cli.scan` with --quick, less the second that a new Python takes to load devcheck."""
    for kind, need in {"vulkan": needs_vulkan, "opencl": needs_software_drivers}.items():
        if {kind, f"{kind}:0"} & set(devices):
            require(need)
    with mock.patch.dict(os.environ, environment(env), clear=True):
        report = api.scan(level=level, devices=devices, probes=probe or (), **options)
    return int(not report.verdict.passed), json.loads(render(report))


def saved_scan(path, *devices, **options):
    """The file that `quick_scan` would have written with -o."""
    path.write_text(json.dumps(quick_scan(*devices, **options)[1]))
    return path
