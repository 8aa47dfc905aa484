"""Run pip, conda or apt. Its log is shown only if it fails."""

import itertools
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence

from bootstrap.messages import say

_QUIET_SECONDS = 60


def run_installer(
    command: Sequence[str], variables: Mapping[str, str] | None = None, pass_fds: Sequence[int] = ()
) -> bool:
    with subprocess.Popen(
        command,
        env=variables,
        cwd=usable_folder(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=pass_fds,
    ) as installer:
        for minutes in itertools.count(1):
            try:
                log = installer.communicate(timeout=_QUIET_SECONDS)[0]
                break
            except subprocess.TimeoutExpired as waiting:
                # A download of gigabytes must not look like a hang.
                lines = (waiting.output or b"").decode(errors="replace").strip().splitlines()
                say(f"still installing after {minutes} min: {''.join(lines[-1:]).strip()[:100]}")
    if installer.returncode:
        print(log.decode(errors="replace").rstrip(), file=sys.stderr, flush=True)
    return installer.returncode == 0


def usable_folder() -> str:
    """pip does not start in a working folder that has been deleted."""
    try:
        os.getcwd()
    except OSError:
        return os.sep
    return os.curdir
