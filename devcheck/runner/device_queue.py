"""Feeds jobs to one device, and replaces its worker whenever that dies or is poisoned."""

import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from devcheck.catalogue.job import Job, Reply
from devcheck.model.failure import Failure
from devcheck.runner.builds import Builds
from devcheck.runner.circuit_breaker import CircuitBreaker
from devcheck.runner.wire import decode_reply, encode_jobs
from devcheck.runner.worker import Answer, Worker

# Jobs travel in batches, so that the worker runs one while we judge another. On Windows a
# worker's death discards its unread answers, and would be blamed on an earlier job.
_BATCH_JOBS = 1 if sys.platform == "win32" else 96
_BATCH_BYTES = 2 << 20

Tag = TypeVar("Tag")


@dataclass(frozen=True)
class Task(Generic[Tag]):
    job: Job
    # Tasks of one probe are given up together.
    probe: str
    tag: Tag


@dataclass(frozen=True)
class Outcome:
    """A reply, a failure, or why the task was skipped. With both, it failed and then ran alone."""

    reply: Reply | None = None
    failure: Failure | None = None
    skipped: str | None = None


class DeviceQueue:
    def __init__(self, open_worker: Callable[[], Worker | Failure], timeout: float) -> None:
        self.timeout = timeout
        self.breaker = CircuitBreaker()
        self.builds = Builds()
        self._open_worker = open_worker
        self._worker: Worker | None = None
        self._jobs_sent = 0

    @property
    def failure(self) -> Failure | None:
        """Why the device was given up."""
        return self.breaker.device_failure

    def run(self, tasks: Iterable[Task[Tag]]) -> Iterator[tuple[Task[Tag], Outcome]]:
        """Each task with its outcome. It ends early if the device is given up."""
        upcoming = iter(tasks)
        waiting: deque[Task[Tag]] = deque()
        while self.open():
            _fill(waiting, upcoming)
            if not waiting:
                return
            batch = []
            while waiting:
                task = waiting.popleft()
                if reason := self._why_skip(task):
                    yield task, Outcome(skipped=reason)
                else:
                    batch.append(task)
            if batch:
                yield from self._run_batch(batch, waiting, upcoming)

    def open(self) -> bool:
        if self.failure is None and (self._worker is None or not self._worker.alive):
            opened = self._open_worker()
            if isinstance(opened, Failure):
                self.breaker.device_failure = opened
            else:
                self._worker, self._jobs_sent = opened, 0
        return self.failure is None

    def lend(self) -> Worker | None:
        """Its worker, for another process to send jobs to."""
        if not self.open():
            return None
        self._jobs_sent += 1
        return self._worker

    def close(self, release: Callable[[Worker], None] = Worker.close) -> None:
        if self._worker is not None:
            release(self._worker)

    def _why_skip(self, task: Task[Tag]) -> str | None:
        return self.builds.why_skip(task.job.program) or self.breaker.why_skip(task.probe)

    def _run_batch(
        self, batch: list[Task[Tag]], waiting: deque[Task[Tag]], upcoming: Iterator[Task[Tag]]
    ) -> Iterator[tuple[Task[Tag], Outcome]]:
        """What a dead worker did not reach goes back to the front of `waiting`."""
        assert self._worker is not None
        worker, first_in_process = self._worker, self._jobs_sent == 0
        self.builds.build_ahead(worker, [task.job for task in batch], self.timeout)
        if not worker.alive:
            waiting.extend(batch)
            return
        self._jobs_sent += len(batch)
        message, blobs = encode_jobs([task.job for task in batch])
        refused = worker.send(message, blobs, phase="upload", timeout=self.timeout)
        if refused is None:
            _fill(waiting, upcoming)
        for position, task in enumerate(batch):
            started = time.monotonic()
            answer = refused or worker.wait(phase="upload", timeout=self.timeout)
            outcome = self._outcome(task, answer, alone=first_in_process and position == 0)
            self._note(task, outcome, time.monotonic() - started)
            yield task, outcome
            if not worker.alive:
                waiting.extendleft(reversed(batch[position + 1 :]))
                return

    def _outcome(self, task: Task[Tag], answer: Answer, *, alone: bool) -> Outcome:
        failure = answer.failure
        # An earlier case may have done the damage, or something outside may have killed it.
        if failure and failure.kind == "crash" and self.open():
            answer = self._run_alone(task) if failure.from_outside or not alone else answer
        if answer.failure is not None:
            return Outcome(failure=answer.failure)
        return Outcome(decode_reply(task.job, answer), failure)

    def _note(self, task: Task[Tag], outcome: Outcome, seconds: float) -> None:
        failure = outcome.failure if outcome.reply is None else None
        if failure is None or failure.kind == "error":
            self.breaker.note_answer(task.probe)
        else:
            self.breaker.note_death(task.probe, failure, seconds)
        # An error is the answer of the present worker, which may be a second one.
        survived = self._worker is not None and self._worker.alive
        if failure is not None and not (failure.kind == "error" and survived):
            self.builds.note_death(task.job.program, failure)

    def _run_alone(self, task: Task[Tag]) -> Answer:
        assert self._worker is not None
        self._jobs_sent += 1
        return self._worker.request(*encode_jobs([task.job]), phase="upload", timeout=self.timeout)


def _fill(waiting: deque[Task[Tag]], upcoming: Iterator[Task[Tag]]) -> None:
    size = sum(task.job.size for task in waiting)
    while len(waiting) < _BATCH_JOBS and size < _BATCH_BYTES:
        task = next(upcoming, None)
        if task is None:
            return
        waiting.append(task)
        size += task.job.size
