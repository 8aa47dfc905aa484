"""Verdicts. docs/gate.md gives the rules."""

from devcheck.gate.options import GateOptions, load_gate_options
from devcheck.gate.verdict import judge, judge_saved

__all__ = ["GateOptions", "judge", "judge_saved", "load_gate_options"]
