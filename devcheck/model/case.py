"""A case as data: enough to make its inputs again and to run it without the catalogue."""

from typing import Any, Literal

from msgspec import Struct

from devcheck.model.runtimes import Language

DomainKind = Literal[
    "uniform",
    "magnitude",
    "whole",
    "distinct",
    "ascending",
    "values",
    "positive-definite",
]


class Domain(Struct, frozen=True, omit_defaults=True):
    """Where an operand's values come from. `devcheck.ops.domains` describes each kind."""

    kind: DomainKind
    low: int | float = 0
    high: int | float = 0
    # JSON has no infinities, so they are held as text: "inf", "-inf", "nan".
    values: tuple[int | float | str, ...] = ()
    # Replaces the last elements, to show an op that stops early.
    tail: tuple[int | float | str, ...] = ()


class Operand(Struct, frozen=True, omit_defaults=True):
    """A view into a buffer of its own. Strides and offset count elements."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    domain: Domain
    offset: int = 0
    written: bool = False
    on_host: bool = False


class Case(Struct, frozen=True):
    id: str
    probe: str
    operands: tuple[Operand, ...]
    arguments: dict[str, Any]
    seed: int


class Launch(Struct, frozen=True):
    """How a kernel is started. It binds one buffer for each operand, then `parameters`."""

    workgroups: tuple[int, int, int]
    workgroup_size: int
    parameters: tuple[int, ...]


class Program(Struct, frozen=True, omit_defaults=True):
    """Self-contained source text whose entry point is `run`."""

    language: Language
    source: str
    launch: Launch | None = None
    features: tuple[str, ...] = ()
