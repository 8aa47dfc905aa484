"""Makes calls that a device may refuse, and prints each one's result or error."""

import json
import sys

import torch
import torch.nn.functional as F

device = sys.argv[1]
torch.manual_seed(0)
host = torch.randn(4, 6)
x = host.to(device)


def own():
    return x.cumsum(1)  # own


def decomposed():
    return F.hardshrink(x, 0.3)


def round_trip():
    leaf = x.clone().requires_grad_()
    torch.cdist(leaf, x + 1, p=3).sum().backward()  # round trip
    return leaf.grad


def written():
    base = x.clone()
    view = base.t()[1:3]
    assert view.fmod_(0.25) is view
    return base


def statistics():
    norm = torch.nn.InstanceNorm1d(2, track_running_stats=True).to(device)
    norm(x.view(2, 2, 6))
    return norm.running_mean


def schedule():
    betas = torch.tensor([0.1, 0.2], dtype=torch.float64, device=device)  # float64
    return betas * torch.linspace(1, 2, 2, dtype=torch.float64, device=device) + x[0, :2].double()


def from_the_host():
    leaf = host.double().requires_grad_()
    leaf.to(device).square().sum().backward()
    assert leaf.grad.dtype == torch.float64
    return leaf.grad


def a_list():
    items = [x.clone(), x.t().clone()]
    torch._foreach_add_(items, 1.0)
    return items[0] + items[1].t()


def conjugated():
    return torch.linalg.pinv(torch.complex(host[:3, :3], host[1:, 3:])).imag


def raising():
    return x.repeat(2, 2)


def integer_softmax():
    return torch.arange(3, device=device).softmax(0)


def mask_minus():
    return 1 - torch.ones(2, dtype=torch.bool, device=device)


def too_many_targets():
    return F.nll_loss(x, torch.ones(4, 1, dtype=torch.int64, device=device))


def out_of_range():
    return x[torch.tensor([4], device=device)]


def not_a_view():
    return x.t().view(-1)


def outcome(step):
    try:
        return step().flatten().tolist()
    except Exception:
        return "error"


steps = [own, decomposed, round_trip, written, statistics, schedule, from_the_host, a_list]
steps += [conjugated, raising]
steps += [integer_softmax, mask_minus, too_many_targets, out_of_range, not_a_view]
print(json.dumps({step.__name__: outcome(step) for step in steps}))
