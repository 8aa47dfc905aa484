"""Data from a report as Python literals. Nothing else of a report may enter a program."""

import math
import re
from collections.abc import Iterator

import numpy as np

from devcheck.model.dtypes import DTYPES
from devcheck.render.escape import visible, without_ci_commands

Number = bool | int | float | complex

WIDTH = 100
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|#.*|//.*|[\w.]+|.""")


def string(text: str) -> str:
    body = text.encode("unicode_escape").decode("ascii").replace('"', '\\"')
    return '"' + without_ci_commands(body, colon="\\x3a", bracket="\\x5b") + '"'


def long_string(text: str) -> str:
    """Triple-quoted, with its lines as they are."""
    body = re.sub(r'\\|"(?="|\Z)', r"\\\g<0>", visible(text))
    body = body.encode("ascii", "backslashreplace").decode("ascii")
    return '"""' + without_ci_commands(body, colon="\\x3a", bracket="\\x5b") + '"""'


def number(value: Number, dtype: str = "") -> str:
    """Exact; or, for a value of `dtype`, with only the digits that it takes to round to it."""
    if isinstance(value, complex):
        return f"complex({number(value.real, dtype)},{number(value.imag, dtype)})"
    if not isinstance(value, float):
        return repr(value)
    if not math.isfinite(value):
        return f'float("{value}")'
    if dtype in ("float32", "complex64"):
        return repr(float(str(np.float32(value))))
    bits = DTYPES[dtype].precision if dtype in DTYPES else 53
    return repr(float(f"{value:.{math.ceil(bits * math.log10(2)) + 1}g}"))


def parse_number(text: str) -> Number:
    """The inverse of `repr`. Raises ValueError for anything that is not a number."""
    if text in ("True", "False"):
        return text == "True"
    if re.fullmatch("-?[0-9]+", text):
        return int(text)
    return complex(text) if "j" in text else float(text)


def wrapped(code: str, *, anywhere: bool = False) -> str:
    """Each line broken to fit: Python inside its brackets, and a kernel `anywhere`."""
    lines = code.split("\n")
    return "\n".join("\n".join(_pieces(n, anywhere)) if len(n) > WIDTH else n for n in lines)


def _pieces(line: str, anywhere: bool) -> Iterator[str]:
    margin, depth, start = "", 0, 0
    # Where the piece may end, each with how deep in brackets that is.
    gaps: list[tuple[int, int]] = []
    for token in _TOKEN.finditer(line):
        while gaps and len(margin) + token.end() - start > WIDTH:
            # The shallowest gap keeps an argument whole, unless it leaves the piece half empty.
            _, end = min((deep if at - start > WIDTH // 2 else math.inf, -at) for at, deep in gaps)
            yield margin + line[start:-end]
            margin, start = " " * (len(line) - len(line.lstrip()) + 4), 1 - end
            gaps = [gap for gap in gaps if gap[0] >= start]
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == " " and (depth or anywhere):
            gaps.append((token.start(), 2 * depth + (line[token.start() - 1] not in ",;=")))
    yield margin + line[start:]
