"""Spare cffi from running its C parser on type names that it already knows.

For each new spelling, such as "WGPULimits *", cffi parses every typedef of the header again. With
wgpu's header that is about a second in each worker. Importing torch hides it only where there are
cores to spare: `scan --quick` on two cores waits for it, and so does any scan without torch.
"""

from __future__ import annotations

import re
from typing import Any

_SIMPLE = re.compile(r"(\w+) ?(\*|\[\])?")


def shorten_type_lookups(ffi: Any) -> None:
    """This leans on cffi's private parts, and does nothing where they are not as expected."""
    try:
        from cffi import model

        parser = ffi._parser
        declarations, parse = parser._declarations, parser.parse_type
        pointer_to, array_of = model.PointerType, model.ArrayType
        primitive = model.PrimitiveType
        primitives = primitive.ALL_PRIMITIVE_TYPES
    except (ImportError, AttributeError):
        return

    def look_up(spelling: str) -> Any:
        match = _SIMPLE.fullmatch(spelling.strip())
        name, suffix = match.groups() if match else (None, None)
        declared = declarations.get(f"typedef {name}")
        if isinstance(declared, tuple):
            named = declared[0]
        elif name in primitives:
            named = primitive(name)
        else:
            return parse(spelling)
        return array_of(named, None) if suffix == "[]" else pointer_to(named) if suffix else named

    parser.parse_type = look_up
