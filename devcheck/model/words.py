"""Small pieces of English that findings, verdicts and formats share."""

from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def some(items: Sequence[str], limit: int, separator: str = ", ") -> str:
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return separator.join(items[:limit]) + more


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def device_range(ids: Sequence[str]) -> str:
    """`cuda:0`, `cuda:1`, `cuda:2` and `cuda:5` give `cuda:0-2,5`."""
    runs: dict[str, list[list[int]]] = {}
    for device_id in ids:
        kind, _, ordinal = device_id.rpartition(":")
        if not (kind and ordinal.isdecimal() and len(ordinal) < 5):
            runs.setdefault(device_id, [])
            continue
        of_kind = runs.setdefault(f"{kind}:", [])
        if of_kind and of_kind[-1][-1] + 1 == int(ordinal):
            of_kind[-1].append(int(ordinal))
        else:
            of_kind.append([int(ordinal)])
    return ", ".join(kind + ",".join(map(_span, of_kind)) for kind, of_kind in runs.items())


def _span(run: list[int]) -> str:
    return str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}"
