"""A healthy program whose values would trip a naive check. It takes the device."""

import math
import sys
from types import SimpleNamespace

import torch
import torch.nn.functional as F
from torch import nn
from torch.optim.adam import adam

device = sys.argv[1]
torch.manual_seed(0)
torch.set_num_threads(1)
kept = []


def randn(*shape, dtype=torch.float32):
    return torch.randn(shape).to(device, dtype)


def discarded():
    x = randn(6, 6)
    causal = torch.full((6, 6), -math.inf, device=device).triu(1)
    kept.append(causal)
    yield (x + causal).softmax(-1)
    # The first row is all masked, and NaN until it is filled.
    blind = x.masked_fill(torch.ones_like(x).triu() > 0, -math.inf).softmax(-1)
    yield (blind @ x).masked_fill(torch.arange(6, device=device)[:, None] == 0, 0)
    yield torch.where(x > 0, x.log(), torch.zeros_like(x))
    yield torch.nan_to_num(x.relu() / x.relu())
    ratios = x.relu() / x.relu()
    ratios[ratios.isnan()] = 0
    yield ratios
    yield 1 / (1 + (x * 200).exp())
    kept.append(x.relu().log())
    half = x.half()
    least = torch.full_like(half, torch.finfo(half.dtype).min).triu(1)
    kept.append(least + least)
    yield (half + kept[-1]).float().softmax(-1)
    yield (half * 60000).clamp(-1000, 1000)
    for wild in (half * 60000, x.log()):
        yield torch.where(wild.isfinite(), wild, 0)


def saturated():
    logits = (randn(8, 5) * 30).requires_grad_()
    loss = F.binary_cross_entropy(logits.sigmoid(), torch.ones_like(logits))
    yield torch.autograd.grad(loss, logits)[0]
    yield logits.detach().sigmoid().logit(1e-6)


def refilled():
    batch = torch.zeros(7, 3)
    shared, uploads = batch.numpy(), []
    for value in [1] * 20 + [9, 1]:
        shared[:] = value
        uploads.append(batch.to(device))
    yield uploads[-1]


def garbage():
    # `empty` then fills with NaN. The public function would import the compiler.
    torch._C._set_deterministic_algorithms(True, warn_only=True)
    buffer, unused = torch.empty(4, 8, device=device), torch.empty(9, device=device)
    torch._C._set_deterministic_algorithms(False)
    kept.append(unused.half())
    buffer[torch.tensor([0, 1], device=device)] = randn(2, 8)
    yield buffer[:2] * 2
    yield type("Tagged", (torch.Tensor,), {})(4, 8).zero_()


def ties_and_steps():
    x = randn(8, 300).relu().round()
    yield from (x.argmax(1), x.sort().indices, x.topk(40, sorted=False).values, x.max(0).indices)
    tenths = torch.arange(40, device=device) * 0.1
    yield from (tenths // 0.1, tenths % 0.3, tenths > 0.3, tenths.half() == 0.7)
    flat = randn(1, 2, 4, 6).round().requires_grad_()
    yield torch.autograd.grad(F.adaptive_max_pool2d(flat, (2, 3)).sum(), flat)[0]
    rows = torch.randint(3, (500,)).to(device)
    yield torch.zeros(3, 4, device=device).index_add_(0, rows, randn(500, 4)).round()


def large():
    yield randn(70, 300) @ randn(300, 3000)
    yield F.conv2d(randn(1, 4, 90, 70), randn(20, 4, 3, 3), randn(20), stride=2, padding=3)
    yield F.group_norm(randn(2, 64, 30, 30), 16)
    q, k, v = (randn(1, 2, 400, 16) for _ in range(3))
    yield F.scaled_dot_product_attention(q, k, v, is_causal=True)


def adam_of(parameters):
    """torch's own class would import the compiler, which takes seconds."""
    means, squares = ([torch.zeros_like(each) for each in parameters] for _ in range(2))
    steps = [torch.zeros(()) for _ in parameters]
    options = {"beta1": 0.9, "beta2": 0.999, "lr": 1e-3, "weight_decay": 0, "eps": 1e-8}
    options |= {"foreach": True, "amsgrad": False, "maximize": False}

    @torch.no_grad()
    def step():
        adam(parameters, [p.grad for p in parameters], means, squares, [], steps, **options)

    return SimpleNamespace(param_groups=[{"params": parameters}], step=step)


def training():
    net = nn.Sequential(
        nn.Conv2d(3, 8, 3),
        nn.BatchNorm2d(8),
        nn.ReLU(inplace=True),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Dropout(),
        nn.LayerNorm(72, eps=0.3),
        nn.Linear(72, 16),
        nn.GELU(),
        nn.Linear(16, 4),
    ).to(device)
    optimiser = adam_of(list(net.parameters()))
    has_scaler = hasattr(torch.amp, "GradScaler") and device != "mps"
    scaler = has_scaler and torch.amp.GradScaler(device, 2.0**24, backoff_factor=2.0**-8)
    for _ in range(3):
        net.zero_grad()
        with torch.autocast(device, torch.float16) if scaler else torch.enable_grad():
            loss = F.cross_entropy(net(randn(4, 3, 8, 8)), torch.arange(4, device=device))
        (scaler.scale(loss) if scaler else loss).backward()
        if scaler:
            scaler.step(optimiser)
            scaler.update()
        else:
            optimiser.step()
    assert not scaler or scaler.get_scale() < 2.0**24
    yield loss


for part in (
    discarded,
    saturated,
    refilled,
    garbage,
    ties_and_steps,
    large,
    training,
):
    print(part.__name__, [each.cpu().double().sum().item() for each in part()])
print(torch.rand(2), randn(2).bernoulli_(0.5))
