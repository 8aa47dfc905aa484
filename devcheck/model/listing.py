from msgspec import Struct

from devcheck.model.runtimes import Runtime


class ListedProbe(Struct):
    """One row of `devcheck probes`."""

    name: str
    core: bool
    # The ids of its cases on each stack that has any.
    cases: dict[Runtime, list[str]]
