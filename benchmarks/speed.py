"""Whole-process times as ratios to the floor: a process that imports torch and runs one op.

    python -m benchmarks.speed [--rounds N] [--workload FILE] [--growth] [--cards] [--without ROW]

Run it in the environment that holds torch. Peers are measured where they are installed.
"""

import argparse
import contextlib
import importlib.util
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import pynvml

from tests.support.neighbour import neighbour
from tests.support.scans import probe_folder
from tests.support.stand_in import out_of_tree, stand_in

PYTHON = sys.executable
FLOOR = """
import torch
gpu = "cuda" if torch.cuda.is_available() else torch.backends.mps.is_available() and "mps"
torch.ones(4, device=gpu or "cpu").sum().item()
"""
# The CLI, which notes its own peak memory as it ends; that of its workers is not counted.
MEASURED_CLI = """
import atexit, os, pathlib, resource, sys
def note():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    pathlib.Path(os.environ["PEAK_FILE"]).write_text(str(megabytes))
atexit.register(note)
from devcheck.cli import main
main()
"""
CACHES = (
    "HOME",
    "XDG_CACHE_HOME",
    "CUDA_CACHE_PATH",
    "POCL_CACHE_DIR",
    "MESA_SHADER_CACHE_DIR",
    "PYTORCH_KERNEL_CACHE_PATH",
    "__GL_SHADER_DISK_CACHE_PATH",
)
LOG = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"


def devcheck(*arguments):
    return [PYTHON, "-c", MEASURED_CLI, *map(str, arguments)]


def peers():
    yield "collect_env", [PYTHON, "-m", "torch.utils.collect_env"]
    for name, *arguments in (("env-doctor", "check"), ("cuda-doctor", "diagnose")):
        if shutil.which(name):
            yield " ".join([name, *arguments]), [name, *arguments]
    if importlib.util.find_spec("torchruntime"):
        yield "torchruntime test", [PYTHON, "-m", "torchruntime", "test"]


class Cost(NamedTuple):
    seconds: float
    # Peaks: of devcheck's own process, and of the first NVIDIA card.
    megabytes: float
    card_megabytes: float


def card_megabytes():
    try:
        return pynvml.nvmlDeviceGetMemoryInfo(pynvml.nvmlDeviceGetHandleByIndex(0)).used / 2**20
    except pynvml.NVMLError:
        return 0


def measure(command, folder, cold=False, variables=None):
    peak = folder / "peak"
    peak.write_text("0")
    caches = dict.fromkeys(CACHES, tempfile.mkdtemp(dir=folder)) if cold else {}
    environment = {**os.environ, **caches, **(variables or {}), "PEAK_FILE": str(peak)}
    # So that it is this interpreter's torch that is examined.
    environment["VIRTUAL_ENV"] = sys.prefix
    card, ended = [card_megabytes()], threading.Event()

    def watch_card():
        while not ended.wait(0.1):
            card.append(card_megabytes())

    threading.Thread(target=watch_card).start()
    started = time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    ended.set()
    if MEASURED_CLI in command and done.returncode not in (0, 1):
        sys.exit(f"{command[3:]} failed: {done.stderr}")
    return Cost(seconds, float(peak.read_text()), max(card) - card[0])


def ratios(folder, rounds, workload, without):
    report, log = folder / "report.json", folder / "error.log"
    log.write_text(LOG)
    in_each_round = {
        "floor": [PYTHON, "-c", FLOOR],
        "scan --quick": devcheck("scan", "--quick"),
        "scan --device torch": devcheck("scan", "--device", "torch"),
        "scan": devcheck("scan", "-o", report),
        "scan, cold": devcheck("scan"),
        **({"scan --workload": devcheck("scan", "--workload", workload)} if workload else {}),
        "--help": devcheck("--help"),
        "explain": devcheck("explain", log),
        "show": devcheck("show", report),
    }
    once = {"scan --full": devcheck("scan", "--full"), **dict(peers())}
    if shutil.which("taskset") and len(cores := sorted(os.sched_getaffinity(0))) > 2:
        once["scan, on two cores"] = ["taskset", "-c", "{},{}".format(*cores), *devcheck("scan")]
    if card_megabytes():
        once["scan, beside a busy neighbour"] = devcheck("scan")
    # The drivers' caches, and the operating system's, are filled first.
    measure(in_each_round["scan"], folder)
    runs = defaultdict(list)
    # In turns, so that a change in the machine's load falls on all alike.
    for name, command in [*in_each_round.items()] * rounds + [*once.items()]:
        if name not in without:
            is_shared = name.endswith("neighbour")
            with neighbour(0.5, busy=True) if is_shared else contextlib.nullcontext():
                runs[name].append(measure(command, folder, cold=name.endswith("cold")))
            print(f"{name}: {runs[name][-1].seconds:.2f} s", file=sys.stderr)
    floor = statistics.median(cost.seconds for cost in runs["floor"])
    print("| Command | Seconds | Times the floor | CLI, MB | Card, MB |\n|---|---|---|---|---|")
    for name, costs in runs.items():
        times, *peaks = zip(*costs, strict=True)
        seconds = statistics.median(times)
        memory = " | ".join(str(round(max(each)) or "") for each in peaks)
        print(f"| {name} | {seconds:.2f} | {seconds / floor:.2f} | {memory} |")


def growth(folder):
    def with_cases(count):
        bodies = {f"x_{number}": "x = x + 0" for number in range(count // 100)}
        probes = probe_folder(folder / f"probes{count}", cases=100, **bodies)
        command = devcheck("scan", "--device", "cpu", "--probe-dir", probes, "--probe", "x_*")
        return measure(command, folder)

    def with_devices(count):
        # PoCL lists one device for each word.
        variables = {"POCL_DEVICES": " ".join(["basic"] * count)}
        return measure(devcheck("scan", "--quick", "--device", "opencl"), folder, False, variables)

    with_devices(1)
    print("\n| Ten times the | Time grows | Memory grows |\n|---|---|---|")
    for name, run, count in (("cases", with_cases, 3000), ("devices", with_devices, 1)):
        few, many = run(count), run(10 * count)
        time_grows, memory_grows = many.seconds / few.seconds, many.megabytes / few.megabytes
        print(f"| {name} | {time_grows:.1f}x | {memory_grows:.1f}x |")


def cards(folder):
    """Stand-ins, whose arithmetic the CPU does: this shows whether devcheck itself keeps up."""
    print("\n| Cards | Seconds | CLI, MB |\n|---|---|---|")
    for count in (1, 8):
        variables = stand_in(folder / f"cards{count}", out_of_tree("npu", count))
        cost = measure(devcheck("scan", "--device", "npu"), folder, False, variables)
        print(f"| {count} | {cost.seconds:.1f} | {cost.megabytes:.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--workload", type=Path, help="also replay this workload")
    parser.add_argument(
        "--growth", action="store_true", help="also ten times the cases and devices"
    )
    parser.add_argument("--cards", action="store_true", help="also one card against eight")
    parser.add_argument("--without", action="append", default=[], help="a row to leave out")
    options = parser.parse_args()
    with contextlib.suppress(pynvml.NVMLError):
        pynvml.nvmlInit()
    with tempfile.TemporaryDirectory() as folder:
        ratios(Path(folder), options.rounds, options.workload, options.without)
        if options.growth:
            growth(Path(folder))
        if options.cards:
            cards(Path(folder))


if __name__ == "__main__":
    main()
