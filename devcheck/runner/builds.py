"""Building kernels costs more than running them, and can kill the driver."""

from collections.abc import Sequence

from devcheck.catalogue.job import Job
from devcheck.model.case import Program
from devcheck.model.failure import Failure
from devcheck.runner.wire import describe_job
from devcheck.runner.worker import Worker


class Builds:
    def __init__(self) -> None:
        # OpenCL programs that later jobs will need. They are built along with the first batch.
        self.foreseen: list[Program] = []
        # For a runtime that compiles each job: how many of a batch it may compile at once.
        self.threads = 0
        self._together = True
        # Kernels whose build cost a worker. A new one takes a second or more on a GPU.
        self._deadly: set[str] = set()

    def build_ahead(self, worker: Worker, jobs: Sequence[Job], timeout: float) -> None:
        """If this kills the worker, kernels are built singly from then on, to find the culprit."""
        arguments: dict[str, object] = {}
        if jobs[0].program.language == "opencl-c":
            programs = (*self.foreseen, *(job.program for job in jobs))
            arguments = {"programs": {each.source: each.features for each in programs}}
        elif self.threads:
            arguments = {"jobs": list(map(describe_job, jobs)), "threads": self.threads}
        if self._together and arguments:
            worker.call("build_together", arguments, phase="build", timeout=timeout)
            self._together = worker.alive

    def note_death(self, program: Program, failure: Failure) -> None:
        if failure.phase == "build" and not failure.from_outside:
            self._deadly.add(program.source)

    def why_skip(self, program: Program) -> str | None:
        if program.source in self._deadly:
            return "building the same kernel for an earlier case brought the driver down"
        return None
