"""What `trace`, `run` and a shim cost a program.

python -m benchmarks.tracing launch [--python PATH] [--device cpu] [ROW]...
python -m benchmarks.tracing time [--python PATH] [--device cuda] [MODEL]...
python -m benchmarks.tracing memory [--python PATH]

`launch` needs transformers in that Python. `time` needs timm too, and downloads the models of
examples/models.py. Both use cuda where there is one.
"""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tests.support.cli import environment
from tests.support.plants import planted

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
DEVCHECK = [sys.executable, "-m", "devcheck"]

# On the CPU it takes one thread and counts that thread's time, which other work disturbs least.
STEPS = """
import json, sys, time, torch, models
name, device = sys.argv[1], sys.argv[2] or ("cuda" if torch.cuda.is_available() else "cpu")
torch.set_num_threads(1)
clock = time.thread_time if device == "cpu" else time.perf_counter
step, seconds = models.MODELS[name](device), []
for _ in range(4):
    torch.manual_seed(0)
    start = clock()
    step().cpu()
    seconds.append(clock() - start)
print(json.dumps(seconds))
"""
# Its time goes into starting ops. A CPU stands in for that with a model of almost no width.
# For each line of its input it does that job, and prints the seconds.
GENERATING = """
import sys
answers, sys.stdout = sys.stdout, sys.stderr
import time, torch, transformers
device = sys.argv[1] or ("cuda" if torch.cuda.is_available() else "cpu")
torch.set_num_threads(1)
clock = time.thread_time if device == "cpu" else time.perf_counter
narrow = dict(n_embd=16, n_head=2, vocab_size=128) if device == "cpu" else {}
config = transformers.GPT2Config(n_layer=6, bos_token_id=0, eos_token_id=0, **narrow)
with torch.device(device):
    model = transformers.GPT2LMHeadModel(config).eval()
    prompt, batch = torch.ones(1, 8).long(), torch.randint(128, (2, 8) if narrow else (8, 256))
model.to(torch.float32 if narrow else torch.bfloat16)
optimiser = torch.optim.SGD(model.parameters(), 1e-4)
options = dict(attention_mask=prompt, min_new_tokens=32, max_new_tokens=32, pad_token_id=0)
def generate():
    model.generate(prompt, **options).cpu()
def train():
    for _ in range(4):
        loss = model(batch, labels=batch).loss
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    loss.item()
print(torch.cuda.get_device_name() if device == "cuda" else device, file=answers, flush=True)
for job in sys.stdin:
    start = clock()
    globals()[job.strip()]()
    print(clock() - start, file=answers, flush=True)
"""
JOBS = {"generate": "generate 32 tokens", "train": "take four steps of training"}
EMPTY_MODE = """
from torch.utils._python_dispatch import TorchDispatchMode
class Empty(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return func(*args, **(kwargs or {}))
Empty().__enter__()
"""
NAN_ABOVE_44 = """
for key in ["CPU", "CUDA"] if torch.version.cuda else ["CPU"]:
    plant("tanh", key)(lambda real, x: real(x).masked_fill(x > 44, float("nan")))
"""
TRAINING = """
import resource, sys, torch
torch.set_num_threads(1)
model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.GELU(), torch.nn.Linear(8, 1))
optimiser = torch.optim.Adam(model.parameters())
for step in range(int(sys.argv[1])):
    optimiser.zero_grad()
    model(torch.randn(4, 8)).square().mean().backward()
    optimiser.step()
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(peak >> (20 if sys.platform == "darwin" else 10))
"""


def last_line(command: list[str]) -> str:
    done = subprocess.run(command, cwd=EXAMPLES, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout.splitlines()[-1]


def traced(command: list[str], path: Path) -> list[str]:
    return [*DEVCHECK, "trace", "-o", str(path), "--", *command]


def generating(options: argparse.Namespace, prelude: str = "") -> list[str]:
    return [options.python, "-c", prelude + GENERATING, options.device]


def one_fix(options: argparse.Namespace, path: Path) -> Path:
    """The report of a scan under a faulty tanh. The timed program then has a healthy one."""
    report = path.with_name("report.json")
    if not report.exists():
        scan = ["scan", "--python", options.python, "--device=torch", "--probe=tanh"]
        variables = environment(planted(path.with_name("plant"), NAN_ABOVE_44))
        subprocess.run([*DEVCHECK, *scan, "-o", report], env=variables, capture_output=True)
    return report


def shimmed(options: argparse.Namespace, path: Path) -> list[str]:
    shim = path.with_name("shim.py")
    subprocess.run([*DEVCHECK, "shim", one_fix(options, path), "-o", shim], check=True)
    return generating(options, f"import runpy; shim = runpy.run_path({str(shim)!r})")


def running(options: argparse.Namespace, *flags: str) -> list[str]:
    return [*DEVCHECK, "run", *flags, "--", *generating(options)]


# Each gives a command. It may keep files beside the path.
ROWS: dict[str, Callable[[argparse.Namespace, Path], list[str]]] = {
    # How far two processes that do the same differ.
    "alone-again": lambda options, path: generating(options),
    "empty-mode": lambda options, path: generating(options, EMPTY_MODE),
    "trace": lambda options, path: traced(generating(options), path),
    "run": lambda options, path: running(options),
    "fixes": lambda options, path: running(options, f"--fixes={one_fix(options, path)}"),
    "shim": shimmed,
    "check": lambda options, path: running(options, "--check"),
}


def answer(program: "subprocess.Popen[str]", job: str = "") -> str:
    assert program.stdin
    assert program.stdout
    if job:
        print(job, file=program.stdin, flush=True)
    return program.stdout.readline().strip() or sys.exit(f"{program.args!r} has ended")


def measure_launch(options: argparse.Namespace, path: Path) -> None:
    """All rows take turns, so that a machine whose speed drifts slows each alike."""
    if unknown := set(options.names) - set(ROWS):
        sys.exit(f"{min(unknown)} is not a row: give any of {', '.join(ROWS)}")
    rows = {"alone": lambda options, path: generating(options)}
    rows |= {name: ROWS[name] for name in options.names or ROWS}
    with contextlib.ExitStack() as stack:
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        programs = {
            name: stack.enter_context(subprocess.Popen(command(options, path), **pipes))
            for name, command in rows.items()
        }
        (device,) = set(map(answer, programs.values()))
        for job, words in JOBS.items():
            turns = [
                {name: float(answer(program, job)) for name, program in programs.items()}
                for _ in range(options.turns)
            ]
            best = {name: min(turn[name] for turn in turns[1:]) for name in programs}
            print(f"six layers of GPT-2 {words} on {device}: {best['alone']:.3f} s")
            for name in list(programs)[1:]:
                first = turns[0][name] - turns[0]["alone"]
                print(f"  {name}: {best[name] / best['alone']:.2f}x; the first time {first:+.2f} s")


def measure_time(options: argparse.Namespace, path: Path) -> None:
    for model in options.names or ("whisper", "distilgpt2", "resnet18"):
        command = [options.python, "-c", STEPS, model, options.device]
        own, slowed = (json.loads(last_line(each)) for each in (command, traced(command, path)))
        first, later = slowed[0] / own[0], min(slowed[1:]) / min(own[1:])
        print(f"{model}: {min(own[1:]):.3f} s a step; traced {later:.2f}x, the first {first:.2f}x")


def measure_memory(options: argparse.Namespace, path: Path) -> None:
    for steps in (500, 5000):
        peak = last_line(traced([options.python, "-c", TRAINING, str(steps)], path))
        signatures = json.loads(path.read_text())["signatures"]
        calls = sum(signature.get("count", 1) for signature in signatures)
        print(f"{steps} steps: {calls} calls, {len(signatures)} signatures, peak {peak} MiB")


def main() -> None:
    measures = {"launch": measure_launch, "time": measure_time, "memory": measure_memory}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("measure", choices=measures)
    parser.add_argument("names", nargs="*", help="rows or models")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--device", default="")
    parser.add_argument("--turns", type=int, default=8)
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        measures[options.measure](options, Path(folder) / "workload.json")


if __name__ == "__main__":
    main()
