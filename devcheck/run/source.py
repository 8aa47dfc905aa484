"""Chosen fallbacks as Python: a table for `devcheck run`, and a whole module for `devcheck shim`.

All code is the op table's or the tracer's. What came from a report is written as literals.
"""

import ast
import re
import textwrap
from collections.abc import Iterable
from importlib import resources

from devcheck.ops.call import as_definition
from devcheck.ops.foreach import FOREACH_NAMES
from devcheck.ops.record import Op
from devcheck.ops.table import find_op, op_names
from devcheck.run.choice import GENERIC, Choice, Choices, Way
from devcheck.version import __version__

# In the order in which they need each other.
_COPIED = ("tracer/calls.py", "tracer/kernels.py", "tracer/fixing/fixes.py", "worker/processor.py")
_HEAD = '''"""Fallbacks for the ops that one device gets wrong. Import this before the model runs.

devcheck {version} wrote it from a scan that verified each of them. It needs only torch, and does
nothing with another release of torch or on another device. `chosen_fixes` says what is
replaced, when and by what. The rest, below it, is the same in every shim.
"""

from __future__ import annotations
'''
_FOOT = """
class _MadeFor(Observer):
    @functools.cache
    def is_scanned(self, device):
        name = processor_name() if device.type == "cpu" else device_name(device)
        return name in DEVICES[device.type]

    def applies_on(self, fix, device):
        return self.is_scanned(device)


# What it needs came with torch 2.0.
if str(torch.__version__) == TORCH and hasattr(torch, "compile"):
    for _fix in chosen_fixes():
        _fix.install(_MadeFor())
"""


def table(choices: Choices) -> str:
    """It defines `chosen_fixes`."""
    fixes, missing = choices.fixes, choices.missing_dtypes
    functions = dict.fromkeys(
        _definition(fix.record, way.name)
        for fix in fixes
        for way in fix.ways
        if fix.record and _is_own(fix.record, way)
    )
    rows = [
        *(
            f"*missing_dtype({m.device!r}, {m.dtype!r}, {m.instead!r}, {m.why!r}, {m.errors!r}),"
            for m in missing
        ),
        *map(_row, fixes),
    ]
    listing = _indented([f"return [\n{_indented(rows)}]"])
    return "\n\n\n".join([*functions, f"def chosen_fixes():\n{listing.rstrip()}"])


def own_fallbacks() -> dict[str, str]:
    """For each op that has any, source that defines `FALLBACKS`."""
    records = {name: find_op(name) for name in [*op_names(), *FOREACH_NAMES]}
    return {
        name: _all_of(record) for name, record in records.items() if record and record.fallbacks
    }


def shim(choices: Choices) -> str:
    imports: dict[str, set[str]] = {"import math": set(), "import torch.nn.functional as F": set()}
    bodies: list[str] = []
    last: ast.stmt
    for path in _COPIED:
        text = (resources.files("devcheck") / path).read_text(encoding="utf-8")
        for node in ast.parse(text).body:
            if isinstance(node, ast.Import):
                imports[ast.unparse(node)], last = set(), node
            elif isinstance(node, ast.ImportFrom):
                last = node
                if not node.level and node.module != "__future__":
                    names = imports.setdefault(f"from {node.module} import ", set())
                    names.update(each.name for each in node.names)
        bodies.append("\n".join(text.splitlines()[last.end_lineno :]).strip())
    ordered = sorted(imports, key=lambda line: ("torch" in line, line.startswith("from"), line))
    head = [
        _HEAD.format(version=__version__),
        *(line + ", ".join(sorted(imports[line])) for line in ordered),
        f"\nTORCH = {choices.torch_version!r}\nDEVICES = {choices.devices!r}",
    ]
    return "\n\n\n".join(["\n".join(head), table(choices), *bodies]) + f"\n\n{_FOOT}"


def _row(fix: Choice) -> str:
    fallbacks = [f"{_fallback(fix.record, way)}," for way in fix.ways]
    optional = {
        "errors": fix.errors and repr(fix.errors),
        "spared_dtypes": fix.spared_dtypes and f"[{_dtypes(fix.spared_dtypes)}]",
        "only": fix.only and repr(fix.only),
    }
    lines = [
        f"{fix.ops!r},",
        f"device={fix.device!r},",
        f"code={fix.code!r},",
        f"why={fix.why!r},",
        f"fallbacks=[\n{_indented(fallbacks)}],",
        *(f"{name}={value}," for name, value in optional.items() if value),
    ]
    return f"Fix(\n{_indented(lines)}),"


def _is_own(record: Op, way: Way) -> bool:
    return any(each.name == way.name for each in record.fallbacks)


def _fallback(record: Op | None, way: Way) -> str:
    if record and _is_own(record, way):
        aliases = (f", {name}={other!r}" for name, other in record.aliases.items())
        compute = f"by_hand({_function_name(record, way.name)}{''.join(aliases)})"
    else:
        compute = GENERIC.get(way.name) or f"in_dtype({_dtypes([way.name, *way.instead_of])})"
    precision = f", precision={way.precision!r}" if way.precision else ""
    return f"Fallback({way.name!r}, {compute}{precision})"


def _all_of(record: Op) -> str:
    names = [each.name for each in record.fallbacks]
    listed = ", ".join(_fallback(record, Way(name)) for name in names)
    return "\n".join([*(_definition(record, name) for name in names), f"FALLBACKS = [{listed}]"])


def _definition(record: Op, name: str) -> str:
    source = next(each.source for each in record.fallbacks if each.name == name)
    return as_definition(record, _function_name(record, name), source)


def _function_name(record: Op, fallback: str) -> str:
    return re.sub(r"\W+", "_", f"{record.name.strip('_')} by {fallback}").lower()


def _dtypes(names: Iterable[str]) -> str:
    return ", ".join(f"torch.{name}" for name in names)


def _indented(lines: Iterable[str]) -> str:
    return "".join(textwrap.indent(line, "    ") + "\n" for line in lines)
