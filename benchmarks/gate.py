"""Plant a fault in each default op in turn, and count those that the gate wrongly lets through.

    python -m benchmarks.gate                 every fault
    python -m benchmarks.gate --sample 40     some, each in a whole `scan --require torch:cpu`

To be quick, the first form plants unrelated faults in one scan. It then judges each alone: the
results of its op take their place in a healthy report, which goes through the rules and the gate.
"""

import argparse
import random
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import msgspec

from benchmarks.mutations.campaign import batches, probes, scan_with
from benchmarks.mutations.plant import tensors_in
from benchmarks.mutations.survey import survey
from devcheck import Report
from devcheck.catalogue.load import load_probes
from devcheck.gate import judge, load_gate_options
from devcheck.rules.engine import diagnose

EFFECTS = ("raises", "zeros", "NaN", "aborts")
REQUIRE = ("--device=torch:cpu", "--require=torch:cpu")
# Each abort costs a worker, and too many in a row make a scan give the device up.
_MOST_IN_A_SCAN = 25


def every_fault(ops):
    """Each with whether it must fail the gate, which is decided before anything is scanned."""
    core = {probe.name for probe in load_probes() if probe.core}
    for op in ops.values():
        first = next(iter(op.sample.inputs), None)
        results = tensors_in(op.sample.run()) or [op.sample.destination]
        plain = {
            "form": op.sample.form,
            "inputs": [list(each.shape) for each in op.sample.inputs],
            "dtype": str(getattr(first, "dtype", "")),
        }
        triggers = {"ordinary": ["plain", plain]}
        if first is not None and first.numel() > 1:
            triggers["edge"] = ["layout", "non-contiguous"]
        is_core = any(name in core and not name.startswith("core.") for name in op.probes)
        for kind, trigger in triggers.items():
            in_floats = (results[0] if first is None else first).is_floating_point()
            for effect in EFFECTS:
                if effect == "zeros" and results[0] is not None and not results[0].any():
                    continue
                must_fail = effect != "raises" or is_core or (kind == "ordinary" and in_floats)
                fault = {"op": op.name, "operand": 0, "trigger": trigger, "effect": [effect]}
                yield fault | {"kind": f"{kind} {effect}", "must_fail": must_fail}


def judged_apart(faults, ops, folder):
    healthy = msgspec.convert(scan_with([], folder, *REQUIRE)[1], Report)
    if not healthy.verdict.passed:
        sys.exit(f"the gate fails with no fault: {healthy.verdict.reasons}")
    gate = load_gate_options(["torch:cpu"])
    for batch in batches(faults, ops, _MOST_IN_A_SCAN):
        _, scanned = scan_with(batch, folder, "--device=torch:cpu", *probes(batch, ops))
        results = msgspec.convert(scanned, Report).results
        for fault in batch:
            own = ops[fault["op"]].probes
            mixed = [r for r in healthy.results if r.probe not in own]
            mixed += [r for r in results if r.probe in own]
            report = msgspec.structs.replace(healthy, results=mixed, findings=[])
            report.findings = diagnose(report)
            yield fault, judge(report, gate).passed


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sample", type=int)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    ops = survey(with_sources=True)
    faults = list(every_fault(ops))
    planted, must_fail, let_through = Counter(), Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        if options.sample:
            fatal = [fault for fault in faults if fault["must_fail"]]
            chosen = random.Random(options.seed).sample(fatal, options.sample)
            verdicts = ((f, scan_with([f], Path(folder), *REQUIRE)[0] == 0) for f in chosen)
        else:
            verdicts = judged_apart(faults, ops, Path(folder))
        for fault, passed in verdicts:
            planted[fault["kind"]] += 1
            must_fail[fault["kind"]] += fault["must_fail"]
            let_through[fault["kind"]] += passed and fault["must_fail"]
            if passed == fault["must_fail"]:
                print("passed:" if passed else "also failed:", fault["op"], fault["kind"])
    for kind in sorted(planted):
        print(f"{kind:18}{planted[kind]:4} planted{must_fail[kind]:5} must fail", end="")
        print(f"{let_through[kind]:4} passed")
    print(f"passed {let_through.total()} of {must_fail.total()} that must fail, in {len(ops)} ops")


if __name__ == "__main__":
    main()
