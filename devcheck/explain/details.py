"""The versions and the GPU that a log names. They decide which build is advised."""

import re

from devcheck.explain.passage import Passage

_VERSION = r"(\d{1,2}\.\d{1,2}\.\d{1,2})"
# Each has words without one of which the passage need not be searched.
_DETAILS = {
    "python": ("python", r"[/\\]python ?(3\.?\d{1,2})[/\\]"),
    "build": ("torch", r"torch(?:[ -]|==| version: ?)(\d\.\d{1,2}\.\d\+(?:cu\d+|rocm\d\.\d))"),
    "libtorch": ("libtorch", rf"libtorch-(?:[a-z1]{{1,6}}-){{0,5}}{_VERSION}"),
    "tch": ("tch", rf"(?<!-)\btch(?:-| v){_VERSION}"),
    "torch-sys": ("sys", rf"torch-sys(?:-| v){_VERSION}"),
    "burn-tch": ("burn", rf"burn-tch(?:-| v){_VERSION}"),
    "r-torch": ("torch", r"(?:torch_|lantern-)(0\.\d{1,2}\.\d)"),
    "r-offers": ("supports", r"torch\s+only\s+supports:((?:[\s,]{1,3}(?:cpu|\d\d\.\d)){1,9})"),
    "driver": ("driver", r"driver version: (\d{3}\.\d\d)"),
    "cuda-found": ("driver", r"too\s+old\s+\(found\s+version\s+(\d{4,5})\)"),
    "sm": ("capability", r"(?:capability\s+sm_|is\s+of\s+\w+\s+capability\D{1,6})(\d\d?\.?\d)"),
    "blackwell": ("rtx nvidia", r"(rtx ?50[5-9]0|rtx pro \d{4} blackwell|nvidia g?b[23]00)\b"),
    "gfx": ("gfx", r"\b(gfx\d{2,3}[0-9a-f])\b"),
}


def new_details(passage: Passage, known: dict[str, str]) -> dict[str, str]:
    """The first mention of each counts."""
    matches = {
        name: re.search(pattern.encode(), passage.folded)
        for name, (words, pattern) in _DETAILS.items()
        if name not in known and any(map(passage.mentions, words.split()))
    }
    return {name: match[1].decode() for name, match in matches.items() if match}
