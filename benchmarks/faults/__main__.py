import argparse
import random
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.faults.faults import FAULTS, ON_THE_SCAN, ON_WORKERS, cut_channel, stop
from benchmarks.faults.run import healthy_run
from benchmarks.faults.subjects import SUBJECTS, Program

ENDINGS = ("passed", "failed", "partial", "clear error", "killed", "BROKEN")


def main():
    parser = argparse.ArgumentParser(description="Run real commands under seeded faults.")
    parser.add_argument("--runs", type=int, default=208)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time")
    parser.add_argument("--fault", choices=FAULTS, action="append", help="only this one")
    parser.add_argument("--subject", choices=SUBJECTS, default="scan", help="the command to harm")
    options = parser.parse_args()
    subject = SUBJECTS[options.subject]
    faults = [FAULTS[name] for name in options.fault or ()] or [*ON_WORKERS * 3, *ON_THE_SCAN]
    if issubclass(subject, Program):
        # devcheck waits for a user's program as a shell would, and has no channel to it.
        faults = [each for each in faults if each not in (stop, cut_channel)]
    folder = Path(tempfile.mkdtemp(prefix="devcheck-faults-"))
    healthy = healthy_run(folder, subject=subject)

    def attempt(number):
        fault = faults[number % len(faults)]
        run = subject(folder / str(number), healthy.usual_seconds * options.jobs**0.5)
        try:
            fault(run, random.Random(f"{options.seed}/{number}"))
            ending = run.check(healthy.report)
            shutil.rmtree(run.folder)
        except Exception as error:
            ending = "BROKEN"
            print(f"{fault.__name__}, kept in {run.folder}: {error!r}", file=sys.stderr)
        return fault.__name__, ending, run.injected

    endings, injected = defaultdict(Counter), Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        for name, ending, count in pool.map(attempt, range(options.runs)):
            endings[name][ending] += 1
            injected[name] += count
    print(f"| Fault | Injected | {' | '.join(ENDINGS)} |\n{'|---' * (len(ENDINGS) + 2)}|")
    for name, counts in endings.items():
        cells = [injected[name], *(counts[ending] for ending in ENDINGS)]
        print(f"| {name} | {' | '.join(str(cell or '') for cell in cells)} |")
    if any(counts["BROKEN"] for counts in endings.values()):
        sys.exit(1)
    shutil.rmtree(folder)


main()
