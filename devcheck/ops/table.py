"""Find an op's record. Families are imported only until it turns up."""

import functools
import importlib
import pkgutil
import threading

from devcheck.ops import families
from devcheck.ops.foreach import PREFIX, for_each
from devcheck.ops.record import Op

_records: dict[str, Op] = {}
_unread = [module.name for module in pkgutil.iter_modules(families.__path__)]
_lock = threading.Lock()


@functools.cache
def find_op(name: str) -> Op | None:
    if name.startswith(PREFIX):
        single = find_op(name.removeprefix(PREFIX))
        return for_each(name, single) if single and single.reference else single
    with _lock:
        while name not in _records and _unread:
            add_records(_records, importlib.import_module(f"{families.__name__}.{_unread[0]}").OPS)
            del _unread[0]
    return _records.get(name)


def op_names() -> list[str]:
    find_op("")
    return list(_records)


def add_records(table: dict[str, Op], records: list[Op]) -> None:
    for record in records:
        for name in record.names.split():
            if table.setdefault(name, record) is not record:
                raise ValueError(f"the op {name} has two records")
