"""A diffusion step and a language model's step, with the calls that fail on some devices."""

import sys

import torch

device = sys.argv[1] if len(sys.argv) > 1 else "cpu"
schedule = torch.linspace(0.1, 1, 50, dtype=torch.float64, device=device)  # linspace
kept = schedule.cumprod(0)  # cumprod
table, steps = torch.randn(50, 8, device=device), torch.randint(50, (4,), device=device)
rows = table[steps]  # index.Tensor
order = rows.argsort(1)
placed = torch.zeros_like(rows).scatter(1, order, rows)  # scatter
tokens = torch.randn(2, 8, 6, device=device, requires_grad=True)
normed = torch.nn.functional.layer_norm(tokens.transpose(1, 2), (8,))  # layer_norm
torch.nn.functional.gelu(normed).sum().backward()  # gelu
keys = torch.randn(2, 300, 400, device=device).repeat(1, 2, 1)  # repeat
print("done")
