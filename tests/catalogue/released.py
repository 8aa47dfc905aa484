"""The case ids that baselines may hold. `python -m tests.catalogue.released` adds new ones.

A line of the file is a scan, some probes, and the axes that each of those probes has.
"""

import functools
from collections import defaultdict
from pathlib import Path

from devcheck.catalogue.expand import expand
from devcheck.catalogue.load import load_probes
from devcheck.model.runtimes import WITH_WORKERS

FILE = Path(__file__).with_name("released-cases.txt")
_NO_AXES = "-"


@functools.cache
def current():
    """Each case as its scan, such as `torch` or `torch --full`, and its id."""
    return {
        (f"{runtime} --full" if full else runtime, check.id)
        for probe in load_probes()
        for runtime in WITH_WORKERS
        for full in (False, True)
        for check in expand(probe, runtime, full=full, seed=0)
    }


def parse(text):
    return {
        (scan, probe if axes == _NO_AXES else f"{probe}:{axes}")
        for scan, probes, listed in (line.split(" | ") for line in text.splitlines())
        for probe in probes.split()
        for axes in listed.split()
    }


def compact(cases):
    probes_with = defaultdict(list)
    for scan, case in sorted(cases):
        probe, _, axes = case.partition(":")
        probes_with[scan, axes or _NO_AXES].append(probe)
    lines = defaultdict(list)
    for (scan, axes), probes in sorted(probes_with.items()):
        lines[scan, " ".join(probes)].append(axes)
    return "".join(
        f"{scan} | {probes} | {' '.join(axes)}\n" for (scan, probes), axes in lines.items()
    )


if __name__ == "__main__":
    earlier = parse(FILE.read_text()) if FILE.exists() else set()
    FILE.write_text(compact(earlier | current()))
