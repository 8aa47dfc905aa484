from pathlib import Path
from typing import Annotated, Literal

import typer

from devcheck.cli import options as shared
from devcheck.cli.signals import stop_on_signal
from devcheck.files.streams import stdout_to_stderr
from devcheck.model.errors import BadInputError
from devcheck.runner.tuning import tune_process

Quick = Annotated[bool, typer.Option("--quick", help="Only the core probes.")]
Full = Annotated[
    bool, typer.Option("--full", help="Every probe, dtype and layout, and backward passes.")
]
Devices = Annotated[
    list[str] | None,
    typer.Option(
        "--device",
        metavar="SEL",
        help="Only these devices: gpu, a kind (cuda), an id (cuda:0) or one of those on a stack "
        "(torch:gpu). Repeatable.",
    ),
]
Probes = Annotated[
    list[str] | None,
    typer.Option(
        "--probe",
        metavar="GLOB",
        help="Only these probes, or with a colon these cases. Repeatable.",
    ),
]
ProbeFolders = Annotated[
    list[Path] | None,
    typer.Option("--probe-dir", metavar="DIR", help="A folder of your own probes. Repeatable."),
]
Timeout = Annotated[
    float,
    typer.Option("--timeout", metavar="SECONDS", help="For one case, or one driver's enumeration."),
]
Python = Annotated[
    str | None,
    typer.Option(
        "--python",
        metavar="PATH",
        help="The Python whose torch is examined. By default the first with torch of VIRTUAL_ENV, "
        "CONDA_PREFIX, PATH and devcheck's own.",
    ),
]
Libtorch = Annotated[
    Path | None, typer.Option("--libtorch", metavar="DIR", help="A libtorch folder to examine.")
]
Binary = Annotated[
    Path | None,
    typer.Option(
        "--binary",
        metavar="FILE",
        help="A program whose GPU code and libraries are read. It is not run.",
    ),
]
Project = Annotated[
    Path | None,
    typer.Option("--project", metavar="DIR", help="A folder whose dependency files are read."),
]
Workload = Annotated[
    list[Path] | None,
    typer.Option(
        "--workload", metavar="FILE", help="Replay what `devcheck trace` recorded. Repeatable."
    ),
]
WholeShapes = Annotated[
    bool, typer.Option("--whole-shapes", help="Replay a workload's large tensors unshrunk.")
]
Burn = Annotated[
    float | None,
    typer.Option(
        "--burn", metavar="SECONDS", help="Load every card for this long, and check all results."
    ),
]
Cluster = Annotated[
    bool,
    typer.Option("--cluster", help="Under torchrun or srun: also check the other nodes' links."),
]
Libraries = Annotated[
    list[str] | None,
    typer.Option(
        "--library",
        metavar="NAME",
        help="Require that this package imports, and that its kernel works. Repeatable.",
    ),
]
Seed = Annotated[int, typer.Option("--seed", metavar="N", help="Chooses the input values.")]
Spawn = Annotated[
    bool, typer.Option("--spawn", help="Start each worker afresh, as on macOS and Windows.")
]


def level_of(quick: bool, full: bool) -> Literal["quick", "default", "full"]:
    if quick and full:
        raise BadInputError("--quick and --full exclude each other")
    return "quick" if quick else "full" if full else "default"


def scan(
    quick: Quick = False,
    full: Full = False,
    device: Devices = None,
    probe: Probes = None,
    probe_dir: ProbeFolders = None,
    timeout: Timeout = 60,
    python: Python = None,
    libtorch: Libtorch = None,
    binary: Binary = None,
    project: Project = None,
    workload: Workload = None,
    whole_shapes: WholeShapes = False,
    burn: Burn = None,
    cluster: Cluster = False,
    library: Libraries = None,
    seed: Seed = 0,
    spawn: Spawn = False,
    require: shared.Require = None,
    fail_on: shared.FailOn = None,
    policy: shared.Policies = None,
    baseline: shared.Baseline = None,
    format: shared.Format = "text",
    output: shared.OutputFiles = None,
    verbose: shared.Verbose = False,
    keep_private: shared.KeepPrivate = False,
) -> None:
    """Run the probes on every device, and say what works."""
    stop = stop_on_signal()
    tune_process()
    from devcheck import api
    from devcheck.cli.output import finish, plan_output
    from devcheck.cli.progress import live_progress

    level = level_of(quick, full)
    destinations = plan_output(format, output, [baseline, *(policy or ()), *(workload or ())])
    try:
        with stdout_to_stderr(), live_progress() as progress:
            report = api.scan(
                level=level,
                devices=device or (),
                probes=probe or (),
                probe_folders=probe_dir or (),
                timeout=timeout,
                seed=seed,
                python=python,
                libtorch=libtorch,
                binary=binary,
                project=project,
                workload=workload,
                whole_shapes=whole_shapes,
                burn=burn,
                cluster=cluster,
                libraries=library or (),
                require=require or (),
                fail_on=fail_on,
                policy=policy,
                baseline=baseline,
                keep_private=keep_private,
                spawn=spawn,
                progress=progress,
                stop=stop,
            )
    except api.ScanInterrupted as interrupted:
        report = interrupted.report
    finish(report, destinations, verbose=verbose)
