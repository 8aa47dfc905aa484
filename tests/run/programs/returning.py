"""Loops that are long enough to settle. Each is followed by a refused call that it never made."""

import threading

import torch

x = torch.ones(3)


def settle():
    for _ in range(4500):
        _, modes = x.add(1), torch._C._len_torch_dispatch_stack()
    return modes


def in_a_thread():
    modes = settle()
    print(modes, x.expand(3, 3).tril()[2].tolist())


with torch.inference_mode():
    modes = settle()
    total = x.cumsum(0)
print(modes, total.tolist(), x.expand(3, 3).triu()[0].tolist())
print(settle(), x.cumsum(0).tolist())
thread = threading.Thread(target=in_a_thread)
thread.start()
thread.join()
threading.Thread(target=lambda: x.erf()).start()  # dies
