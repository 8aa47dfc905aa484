"""The table of what tch and R want of libtorch, typed."""

import functools

from msgspec import Struct

from devcheck.model.versions import is_among
from devcheck.rules.tables import Table, load


class Wants(Struct):
    """What some releases of a consumer want of libtorch."""

    releases: list[str]
    libtorch: list[str]
    cuda: list[str] | None = None

    def accepts(self, version: str) -> bool:
        return is_among(version, self.libtorch)


class ConsumerTable(Table):
    tch: list[Wants]
    r_torch: list[Wants]
    burn_tch: dict[str, list[str]]
    burn_repeat_fixed: str


@functools.cache
def consumer_table() -> ConsumerTable:
    return load("consumers", ConsumerTable)


def row_for(version: str | None, rows: list[Wants]) -> Wants | None:
    return next((row for row in rows if is_among(version or "", row.releases)), None)


def key_for(version: str, table: dict[str, list[str]]) -> str | None:
    return next((key for key, prefixes in table.items() if is_among(version, prefixes)), None)
