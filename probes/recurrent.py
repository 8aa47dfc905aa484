"""Recurrent layers. cuDNN loads a library of its own for them, so they are under --full."""

from typing import Any

import numpy as np

from devcheck.authoring import Array, Probe, Tensor, Tolerance, Variant, uniform
from devcheck.ops.families.activations import sigmoid

_WIDTH = 8


def _lstm(x: Array, from_input: Array, from_state: Array) -> Array:
    state = cell = np.zeros((x.shape[1], _WIDTH))
    states = []
    for step in x:
        enter, forget, new, leave = np.split(step @ from_input.T + state @ from_state.T, 4, 1)
        cell = sigmoid(forget) * cell + sigmoid(enter) * np.tanh(new)
        state = sigmoid(leave) * np.tanh(cell)
        states.append(state)
    return np.stack(states)


def _gru(x: Array, from_input: Array, from_state: Array) -> Array:
    state = np.zeros((x.shape[1], _WIDTH))
    states = []
    for step in x:
        inputs, carried = np.split(step @ from_input.T, 3, 1), np.split(state @ from_state.T, 3, 1)
        reset, keep = sigmoid(inputs[0] + carried[0]), sigmoid(inputs[1] + carried[1])
        state = keep * state + (1 - keep) * np.tanh(inputs[2] + reset * carried[2])
        states.append(state)
    return np.stack(states)


def _layer(name: str, gates: int, reference: Any) -> Probe:
    def weights(columns: int) -> Tensor:
        # Small weights make each step a contraction, so that errors do not grow along the sequence.
        return Tensor((gates * _WIDTH, columns), uniform(-0.25, 0.25), layouts=())

    return Probe(
        name.lower(),
        inputs={
            "x": Tensor((5, 3, 6), uniform(-2, 2)),
            "from_input": weights(6),
            "from_state": weights(_WIDTH),
        },
        torch=f"""
            layer = torch.nn.{name}(6, {_WIDTH}, bias=False, device=device, dtype=x.dtype)
            layer.load_state_dict(dict(weight_ih_l0=from_input, weight_hh_l0=from_state))
            layer(x)[0]
        """,
        reference=reference,
        tolerance=Tolerance(ulps=64, stored=6, scale=1),
        backward=("x",),
        variants=[Variant("size=long", {"x": (300, 1, 6)})],
        full=True,
    )


PROBES = [_layer("LSTM", 4, _lstm), _layer("GRU", 3, _gru)]
