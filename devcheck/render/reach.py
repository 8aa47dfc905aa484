"""The answer of `devcheck devices`, as text and as JSON."""

import json

import msgspec

from devcheck.model.reach import Reach, Survey, SurveyedHardware
from devcheck.model.runtimes import RUNTIMES
from devcheck.model.words import device_range
from devcheck.render import Format
from devcheck.render.escape import without_ci_commands
from devcheck.render.hardware import KIND_NAMES, ONLY_A_SCREEN
from devcheck.render.terminal import Screen, Style
from devcheck.render.text import write_finding, write_fix

_WIDEST = 120
_STYLES: dict[str, Style] = {"yes": "good", "no": "caution", "unknown": "quiet"}
_STACK_WIDTH, _STATUS_WIDTH = 14, 9


def render(survey: Survey, format: Format, *, width: int = 80, colour: bool = False) -> str:
    if format == "json":
        document = json.dumps(msgspec.to_builtins(survey), indent=2)
        return without_ci_commands(document, bracket="\\u005b") + "\n"
    screen = Screen(min(width, _WIDEST), colour)
    if not any(each.is_gpu for each in survey.hardware):
        screen.paragraph("No GPU was found on this machine.")
    for alike in _grouped(survey.hardware):
        _hardware(screen, alike)
    _advice(screen, survey.hardware)
    told = {reach.finding for each in survey.hardware for reach in each.reach}
    others = [each for each in survey.findings if each.severity != "info" and each.code not in told]
    if others:
        screen.heading("Other findings")
    for finding in others:
        screen.gap()
        write_finding(screen, finding)
    return screen.text()


def _grouped(hardware: list[SurveyedHardware]) -> list[list[SurveyedHardware]]:
    """Equal cards that fare alike are one entry."""
    groups: dict[object, list[SurveyedHardware]] = {}
    for each in hardware:
        fate = tuple((reach.status, reach.reason) for reach in each.reach)
        groups.setdefault((each.kind, each.name, fate), []).append(each)
    return list(groups.values())


def _hardware(screen: Screen, alike: list[SurveyedHardware]) -> None:
    first, many = alike[0], len(alike) > 1
    details = ", ".join(filter(None, [first.capability, None if many else first.pci_address]))
    title = f"{KIND_NAMES[first.kind]}: {f'{len(alike)} x ' if many else ''}{first.name}"
    screen.heading(f"{title} ({details})" if details else title)
    if first.kind == "display-only":
        screen.paragraph(ONLY_A_SCREEN, indent=2)
    for reaches in zip(*(each.reach for each in alike), strict=True):
        _reach(screen, reaches[0], [device for reach in reaches for device in reach.devices])


def _reach(screen: Screen, reach: Reach, devices: list[str]) -> None:
    lead = RUNTIMES[reach.runtime].title.ljust(_STACK_WIDTH) + reach.status.ljust(_STATUS_WIDTH)
    why = f"{reach.reason} [{reach.finding}]" if reach.finding else reach.reason
    screen.paragraph(device_range(devices) or why, indent=2, lead=(lead, _STYLES[reach.status]))


def _advice(screen: Screen, hardware: list[SurveyedHardware]) -> None:
    """Each fix once, under all the stacks that it serves."""
    given: list[list[str] | str] = []
    for each in hardware:
        for reach in each.reach:
            new = [fix for fix in reach.fixes if (fix.commands or fix.summary) not in given]
            if not new:
                continue
            given += [fix.commands or fix.summary for fix in new]
            served = [
                RUNTIMES[other.runtime].title for other in each.reach if other.fixes == reach.fixes
            ]
            where = "CPU" if each.kind == "cpu" else each.name
            screen.heading(f"For {', '.join(served)} on the {where}")
            for fix in new:
                write_fix(screen, fix)
