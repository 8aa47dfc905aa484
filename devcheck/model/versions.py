"""Versions as drivers and libraries write them, which is not always as Python packages do."""

import re
from collections.abc import Iterable

_GFX_TARGET = re.compile(r"gfx[0-9a-f]+")
_RELEASE = re.compile(r"(?<![\w.])v?(\d{1,9}(?:\.\d{1,9})*)(?!\d)")
_BUILD = re.compile(r"\+[A-Za-z0-9]+(?:[._-][A-Za-z0-9]+)*$")


def parse_range(text: str, *, gfx: bool = False) -> str | None:
    """The range in its full spelling, or None if it is none. A bare version means "at least"."""
    # packaging is imported on demand: it takes longer than the rest of the gate.
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    if gfx and _GFX_TARGET.fullmatch(text):
        return text
    spelled = text.replace(" ", "")
    spelled = f">={spelled}" if spelled[:1].isdigit() else spelled
    try:
        return spelled if len(SpecifierSet(spelled)) and len(spelled) <= 200 else None
    except InvalidSpecifier:
        return None


def release_of(version: str) -> str | None:
    """The numbers alone: 22.3.6 of "Mesa 22.3.6 (LLVM 15)", 2.14.0 of "2.14.0a0+git1f2e"."""
    match = _RELEASE.search(version)
    return match[1] if match else None


def numbers(version: str | None, parts: int = 2) -> tuple[int, ...]:
    """Its release, padded with zeros: "2.14.1+cu130" gives (2, 14), and None (0, 0)."""
    found = map(int, (release_of(version or "") or "0").split("."))
    return tuple([*found, *[0] * parts][:parts])


def major(version: str | None) -> int:
    return numbers(version)[0]


def is_among(version: str, prefixes: Iterable[str]) -> bool:
    """0.15.2 is among ["0.15"], and not among ["0.1"]."""
    return any(f"{version}.".startswith(f"{prefix}.") for prefix in prefixes)


def in_range(version: str, wanted: str) -> bool:
    from packaging.specifiers import SpecifierSet

    if _GFX_TARGET.fullmatch(wanted):
        # ROCm adds the target's features: gfx90a:sramecc+:xnack-.
        return version.partition(":")[0] == wanted
    release = release_of(version)
    if release is None:
        return False
    build = _BUILD.search(version)
    return SpecifierSet(wanted).contains(release + (build[0] if build else ""))
