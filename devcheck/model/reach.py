"""Which stacks reach each piece of hardware: the answer of `devcheck devices`."""

from typing import Literal

from msgspec import Struct

from devcheck.model.device import Device
from devcheck.model.finding import Finding, Fix
from devcheck.model.hardware import Hardware
from devcheck.model.report import SCHEMA_VERSION
from devcheck.model.runtimes import Runtime


class Reach(Struct):
    runtime: Runtime
    # `unknown`: the stack was not examined, so nothing was tried.
    status: Literal["yes", "no", "unknown"]
    devices: list[str] = []
    # Why not, and the code of the finding that says so, if one does.
    reason: str = ""
    finding: str | None = None
    fixes: list[Fix] = []


class SurveyedHardware(Hardware, kw_only=True):
    reach: list[Reach]


class Survey(Struct, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    hardware: list[SurveyedHardware]
    devices: list[Device]
    findings: list[Finding]
