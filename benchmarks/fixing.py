"""Whether real models give their healthy output with four faults planted in torch's CPU ops.

python -m benchmarks.fixing [--python PATH] [MODEL]...

That Python needs transformers, and downloads the models of examples/models.py. It exits with 1 if
an output differs, or if a model does not meet the faults.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.tracing import DEVCHECK, EXAMPLES
from tests.support.cli import environment
from tests.support.plants import FOUR_FAULTS, planted

STEP = """
import json, sys, torch, models
torch.manual_seed(0)
print(json.dumps(models.MODELS[sys.argv[1]]("cpu")().flatten().tolist()))
"""


def output(command: list[str | Path], variables: dict[str, str] | None = None) -> list[float]:
    """Empty if the program fails."""
    env = environment(variables)
    done = subprocess.run(command, cwd=EXAMPLES, env=env, capture_output=True, check=False)
    return [] if done.returncode else list(json.loads(done.stdout.splitlines()[-1]))


def measure(python: str, model: str, folder: Path, faults: dict[str, str]) -> bool:
    program = [python, "-c", STEP, model]
    running = [*DEVCHECK, "run", "--fixes", folder / "scan.json", "-o", folder / "run.json", "--"]
    importing = f"import runpy; shim = runpy.run_path({str(folder / 'shim.py')!r})"
    healthy, broken = output(program), output(program, faults)
    fixed = {
        "run": output([*running, *program], faults),
        "the shim": output([python, "-c", importing + STEP, model], faults),
    }
    replaced = json.loads((folder / "run.json").read_text())["replacements"]
    print(f"{model}: {'works' if broken else 'fails'} alone; replaced are", end=" ")
    print(", ".join(f"{each['calls']} of {each['what']}" for each in replaced))
    errors = []
    for name, values in fixed.items():
        pairs = zip(values, healthy, strict=True) if values else [(float("inf"), 0.0)]
        errors.append(max(abs(value - wanted) for value, wanted in pairs))
        print(f"  under {name}, its output is off by {errors[-1]:.2g}")
    return not broken and max(errors) < 1e-5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("models", nargs="*", default=["whisper", "distilgpt2", "swin"])
    parser.add_argument("--python", default=sys.executable)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        faults = planted(folder / "plants", *FOUR_FAULTS)
        if os.environ.get("PYTHONPATH"):
            faults["PYTHONPATH"] += os.pathsep + os.environ["PYTHONPATH"]
        scan = [*DEVCHECK, "scan", "--quick", "--device=cpu", "--python", options.python]
        subprocess.run(
            [*scan, "-o", folder / "scan.json"], env=environment(faults), capture_output=True
        )
        subprocess.run(
            [*DEVCHECK, "shim", folder / "scan.json", "-o", folder / "shim.py"], check=True
        )
        passed = [measure(options.python, model, folder, faults) for model in options.models]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
