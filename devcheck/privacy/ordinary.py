"""Names that point to nobody."""

import re
from pathlib import Path

_ORDINARY_WORDS = frozenset(
    Path(__file__).with_name("ordinary_words.txt").read_text(encoding="utf-8").split()
)
_PRODUCT_NAME = re.compile(
    r"([abhlptv]|g[bh]|rtx|mi|gfx|sm|cu|cuda|py|float|int)\d{1,4}[gsx]?|[\d.]+"
)


def is_ordinary(name: str) -> bool:
    """A name such as root, cuda or h100 points to nobody, and reports use it for other things."""
    word = name.lower()
    return len(word) < 3 or word in _ORDINARY_WORDS or _PRODUCT_NAME.fullmatch(word) is not None
