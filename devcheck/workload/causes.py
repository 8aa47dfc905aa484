"""The cause behind each code that a prediction or a run gives to a call."""

from devcheck.model.finding import Cause

CAUSES: dict[str, Cause] = {
    "op-unsupported": "op-unsupported",
    "op-falls-back-to-cpu": "op-unsupported",
    "dtype-unsupported": "dtype-unsupported",
    "layout-unsupported": "layout-unsupported",
    "wrong-values": "backend-bug",
    "op-crashes": "backend-bug",
    "op-hangs": "backend-bug",
    "op-raises": "backend-bug",
    "op-out-of-memory": "out-of-memory",
    "cuda-arch-unsupported": "arch-unsupported",
    "rocm-arch-unsupported": "arch-unsupported",
}
