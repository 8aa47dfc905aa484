"""What only saves time must change no result."""

import threading
from types import SimpleNamespace

import pytest
import torch

from devcheck.model.device import Device
from devcheck.model.failure import Failure
from devcheck.runner import descriptors
from devcheck.runner.host import CAN_FORK
from devcheck.runner.worker import Answer
from devcheck.scanner import options
from devcheck.scanner.discovery import Target
from devcheck.scanner.feeders import Feeders
from devcheck.scanner.frameworks import GpuTurns
from devcheck.scanner.options import ScanOptions
from devcheck.scanner.probing import Probing
from devcheck.scanner.threads import side_by_side
from devcheck.worker import torch_runtime

CPU = Device("cpu", "torch", "CPU", True, "cpu")


@pytest.mark.parametrize(
    ("gigabytes", "files", "feeders", "workers"),
    [(64, 1024, 16, 4), (2, 1024, 0, 0), (64, 40, 0, 0)],
)
def test_further_processes_need_memory_and_open_files(
    monkeypatch, gigabytes, files, feeders, workers
):
    monkeypatch.setattr(options, "usable_cores", lambda: 16)
    monkeypatch.setattr(options, "spare_memory", lambda root: gigabytes << 30)
    monkeypatch.setattr(descriptors, "_limit", lambda: files)
    monkeypatch.setattr(Feeders, "_start", lambda self: None)
    fed = Feeders(None, ScanOptions())
    assert fed.count == feeders * CAN_FORK
    full = ScanOptions(level="full", probes=("tanh",))
    probing = Probing(full, None, (), fed, GpuTurns(threading.Event()))
    target = Target(CPU, SimpleNamespace(peers=lambda target: []), {}, 0)
    assert probing._most_workers(target) == workers


def test_workers_that_die_together_of_the_first_canary_all_try_the_second():
    together = threading.Barrier(3, timeout=60)

    class Opening:
        def __init__(self):
            together.wait()

        def call(self, function, arguments, **_):
            together.wait()
            self.alive = arguments["losses"] % len(torch_runtime._canary_ops) != 0
            return Answer(failure=None if self.alive else Failure("crash", "open", "it died"))

        def last_output(self):
            return ""

    stack = SimpleNamespace(options=ScanOptions(), host=SimpleNamespace(new_worker=Opening))
    opened = side_by_side(Target.open, [Target(CPU, stack, {}, 0)] * 3)
    assert list(map(type, opened)) == [Opening] * 3


ON_ANOTHER_CARD = """
import torch

class OnAnotherCard(torch.Tensor):
    device, is_cpu = torch.device("cuda", 1), False

    def to(self, device, non_blocking=False):
        return torch.zeros(2) if non_blocking else self.cpu()

    def cpu(self):
        return torch.ones(2)

def run():
    return torch.ones(2).as_subclass(OnAnotherCard)
"""


def test_a_result_on_another_card_is_not_read_before_it_has_arrived(monkeypatch):
    monkeypatch.setattr(torch_runtime, "_queues_copies", True)
    job = {"source": ON_ANOTHER_CARD, "timed": False, "operands": []}
    assert torch_runtime.run(job, [], lambda phase: None)[1] == [torch.ones(2).numpy().tobytes()]


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
def test_a_nested_tensor_takes_a_gradient_in_a_worker(monkeypatch):
    monkeypatch.setattr(torch.autograd, "_make_grads", torch.autograd._make_grads)
    torch_runtime._spare_sympy()
    x = torch.nested.nested_tensor([torch.ones(1), torch.ones(2)], requires_grad=True)
    (x * 3).backward(x.detach())
    assert [each.tolist() for each in x.grad.unbind()] == [[3], [3, 3]]
