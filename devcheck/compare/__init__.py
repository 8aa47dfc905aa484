"""Reports side by side."""

from devcheck.compare.comparison import compare

__all__ = ["compare"]
