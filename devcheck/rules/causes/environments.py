"""The Python that was examined is probably not the user's."""

from collections.abc import Iterator

from devcheck.model.facts import Interpreter
from devcheck.model.finding import Fix
from devcheck.model.report import Report
from devcheck.rules.fixes.shell import assignments, command
from devcheck.rules.rule import Observation, rule


def _examined(report: Report) -> Interpreter | None:
    """None where --device left torch out."""
    return report.facts.interpreter if report.stack("torch") else None


def _whose(chosen: Interpreter) -> list[str]:
    return [f"Examined instead: {chosen.path}"] if chosen.has_torch else []


@rule("python-environment-broken", "library-missing")
def environment_broken(report: Report) -> Iterator[Observation]:
    """VIRTUAL_ENV or CONDA_PREFIX names an environment whose Python cannot be used.

    The environment was moved or deleted, or the Python that it was made from was upgraded or
    removed. The scan went on to the next Python, whose torch is probably not your program's.
    """
    if (chosen := _examined(report)) is None:
        return
    for broken in chosen.broken_environments:
        unset = assignments(report.facts, {broken.variable: None})
        yield Observation(
            "warning",
            f"{broken.variable} names an environment that cannot be used, so "
            + (
                "the torch examined is probably not yours."
                if chosen.has_torch
                else "it was skipped."
            ),
            [f"{broken.path}: {broken.reason}", *_whose(chosen)],
            [
                Fix("Create the environment again, and install your packages into it."),
                Fix("Or name the Python that your program uses.", ["devcheck scan --python PATH"]),
                Fix("Or, if you no longer use that environment, leave it.", unset),
            ],
            runtimes=["torch"],
        )


@rule("python-environment-inactive", "library-missing")
def environment_inactive(report: Report) -> Iterator[Observation]:
    """A .venv, venv or env in the working folder or in --project has a torch that was not examined.

    devcheck found no other torch of yours. It looks at such an environment's files, and runs its
    Python only if you activate it or name it with --python.
    """
    chosen = _examined(report)
    if chosen is None:
        return
    if chosen.has_torch and chosen.origin != "devcheck" and not chosen.broken_environments:
        return
    tried = [chosen.path, *chosen.passed_over]
    for local in report.facts.native.local_environments:
        inside = (f"{local.absolute_path}/", f"{local.absolute_path}\\")
        if not any(path.startswith(inside) for path in tried):
            scan = command(report.facts, "devcheck", "scan", "--python", local.path)
            yield Observation(
                "info",
                f"{local.path} has a torch, which was not examined: the environment is not active.",
                _whose(chosen),
                [Fix("Examine it.", [scan])],
                runtimes=["torch"],
            )
