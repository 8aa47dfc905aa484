"""Which compiled code runs on which GPU."""

import re
from collections.abc import Iterable

from devcheck.model.versions import numbers
from devcheck.rules.tables import nvidia_table

_ARCHITECTURE = re.compile(r"(sm|compute)_(\d{1,3})(\d)([af]?)")


def serves(architectures: Iterable[str], capability: str) -> bool:
    """Whether any of `sm_86`, `compute_120`, `gfx90a` and so on runs on a GPU such as "8.9"."""
    return any(_serves(architecture, capability) for architecture in architectures)


def _serves(architecture: str, capability: str) -> bool:
    parts = _ARCHITECTURE.fullmatch(architecture)
    if parts is None:
        return architecture == capability
    built, gpu = (int(parts[2]), int(parts[3])), numbers(capability)
    if parts[4] == "a":
        return built == gpu
    if parts[1] == "compute" and not parts[4]:
        return built <= gpu
    if capability in nvidia_table().jetson:
        return built == gpu
    return built[0] == gpu[0] and built <= gpu
