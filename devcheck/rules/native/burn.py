"""What a Rust project's lock file tells of Burn and wgpu, which devcheck does not run."""

from collections.abc import Iterator

from devcheck.model.finding import Fix
from devcheck.model.native import LockFile
from devcheck.model.report import Report
from devcheck.model.versions import numbers
from devcheck.rules.rule import Observation, rule
from devcheck.rules.tables import consumer_table

_LIMITED_BACKENDS = ("burn-wgpu", "burn-jit", "burn-ndarray", "burn-candle")
_REPEAT_BY_SLICES = """\
fn repeat_by_slices<B: Backend, const D: usize>(
    tensor: Tensor<B, D>,
    dim: usize,
    times: usize,
) -> Tensor<B, D> {
    let mut dims = tensor.dims();
    let size = dims[dim];
    dims[dim] = size * times;
    let mut output = Tensor::zeros(dims, &tensor.device());
    for copy in 0..times {
        let mut ranges = dims.map(|length| 0..length);
        ranges[dim] = copy * size..(copy + 1) * size;
        output = output.slice_assign(ranges, tensor.clone());
    }
    output
}
"""


@rule("burn-repeat-limit", "op-unsupported")
def repeat_limit(report: Report) -> Iterator[Observation]:
    """Before 0.14.0, Burn's `repeat` panics on a dimension that is larger than 1.

    "Can only repeat dimension with dim=1" comes from Burn's own wgpu, ndarray and candle back ends,
    not from the GPU or its driver; on tch the same code runs. The lock file shows the version, but
    not whether the program calls `repeat` in that way.
    """
    for lock in report.facts.native.lock_files:
        burn = _burn_version(lock)
        if burn is None or numbers(burn) > numbers(fixed := consumer_table().burn_repeat_fixed):
            continue
        released = all(crate.source != "git" for crate in lock.packages if crate.version == burn)
        if numbers(burn) == numbers(fixed) and released:
            continue
        # Burn's main branch bore the number of the next release before it had the fix.
        which = "" if numbers(burn) < numbers(fixed) else " from a commit before 2024-05-01"
        only_on_tch = lock.named("burn-tch") and not lock.named(*_LIMITED_BACKENDS, "wgpu")
        yield Observation(
            "info" if only_on_tch or which else "warning",
            f"Burn {burn}{which} panics when `repeat` is given a dimension larger than 1, on "
            "every back end but tch. The limit is Burn's, not the GPU's, and the release of Burn "
            f"{fixed} removed it.",
            evidence=[f"{lock.path} locks Burn {burn}.", "Burn itself was not run."],
            fixes=[
                Fix(
                    f"Move to Burn {fixed} or later, where `repeat(dim, times)` is `repeat_dim`.",
                    [f"cargo add burn@{fixed}"],
                ),
                Fix("Or build the result by slice assignment.", code=_REPEAT_BY_SLICES),
            ],
        )


@rule("project-layer-not-run", "not-portability")
def layer_not_run(report: Report) -> Iterator[Observation]:
    """The project reaches the GPU through Burn or its own wgpu, and devcheck ran neither.

    devcheck's kernels test the GPU and its driver, through the wgpu that devcheck brings. That they
    pass says nothing of Burn's kernels, nor of faults in the project's version of wgpu.
    """
    for lock in report.facts.native.lock_files:
        burn = _burn_version(lock)
        wgpu = ", ".join(crate.version for crate in lock.named("wgpu"))
        if not burn and not wgpu:
            continue
        locked = filter(None, (burn and f"Burn {burn}", wgpu and f"wgpu {wgpu}"))
        untested = "Burn itself" if burn else "The project's wgpu"
        yield Observation(
            "info",
            f"{untested} was not run. The project locks {' and '.join(locked)}; {_ours(report)}.",
            evidence=[f"Read from {lock.path}."],
        )


def _burn_version(lock: LockFile) -> str | None:
    versions = [crate.version for crate in lock.packages if crate.name.startswith("burn")]
    return min(versions, key=lambda version: numbers(version, 3), default=None)


def _ours(report: Report) -> str:
    stack = report.stack("wgpu")
    if stack is None or not stack.version:
        return "this scan did not use devcheck's own wgpu either"
    native = stack.build.get("wgpu-native")
    return f"devcheck's own kernels use wgpu-py {stack.version}" + (
        f", on wgpu-native {native}" if native else ""
    )
