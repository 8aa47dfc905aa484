"""Another program on the NVIDIA card, which holds a share of its free memory."""

import contextlib
import subprocess
import sys

NEIGHBOUR = """
import sys, torch
x = torch.randn(8192, 8192, device="cuda", dtype=torch.float16)
x @ x
held = torch.empty(int(torch.cuda.mem_get_info()[0] * {share}), dtype=torch.uint8, device="cuda")
print(flush=True)
while {busy}:
    x @ x
sys.stdin.read()
"""


@contextlib.contextmanager
def neighbour(share, busy):
    command = [sys.executable, "-c", NEIGHBOUR.format(share=share, busy=busy)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield
        finally:
            process.kill()
