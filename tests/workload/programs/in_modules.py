"""Each op is called in one way. `shelf` is a library that the test installs."""

import sys

import shelf
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint


class Op(nn.Module):
    def __init__(self, name):
        super().__init__()
        self.name = name

    def forward(self, x):
        return getattr(x, self.name)()  # own


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.try_out(Op("cosh"))
        self.layers = nn.ModuleList(nn.Sequential(Op("sigmoid"), Op("tan")) for _ in range(3))
        self.heads = nn.ModuleDict({name: Op(name) for name in ("erf", "atan", "asinh", "expm1")})

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        x = checkpoint(self.heads["atan"], x, use_reentrant=True)
        return Op("sinh")(checkpoint(self.heads["asinh"], x, use_reentrant=False))

    def try_out(self, layer):
        """As a library initialises a layer before the model holds it."""
        layer(torch.ones(1))

    def generate(self, x):
        return self.heads["erf"].forward(x)

    def stream(self, x):
        while True:
            yield self.heads["expm1"](x)


x, model = torch.rand(3, requires_grad=True), Model()
model.forward(x).sum().backward()
model.generate(x)
tokens = model.stream(x)
next(tokens)
nn.Sequential(nn.Identity(), nn.Softplus())(x)  # softplus
x.data.floor()  # floor

trained = shelf.Model()
for _ in range(2):
    shelf.train(trained)  # train
shelf.train(trained)  # again

# A layer that is wrapped after the first step has a new path.
wrapped = nn.Sequential(Op("ceil"))
wrapped(x)
wrapped[0] = nn.Sequential(wrapped[0])
wrapped(x)


def debugger(frame, event, argument):
    return debugger


# A debugger starts among frames that the tracer has seen.
sys.settrace(debugger)
nn.Sequential(Op("trunc"))(x)
sys.settrace(None)
