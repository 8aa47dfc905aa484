"""The library call behind `devcheck run`."""

import contextlib
import json
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING, Any

from devcheck.model.errors import BadInputError
from devcheck.model.failure_kinds import DRIVER_ERROR, REFUSAL
from devcheck.model.finding import SEVERITIES, Finding
from devcheck.model.report import Report
from devcheck.model.verdict import Verdict
from devcheck.model.words import count, listed, some
from devcheck.run.check.outcome import Outcome, checking
from devcheck.run.findings import of_failure, of_replacements
from devcheck.run.journals import Journals, read_journals
from devcheck.run.mapping import mapping_notes
from devcheck.tracer.journal import FALLBACKS_FILE, REQUEST_FILE
from devcheck.version import __version__
from devcheck.worker.processor import processor_name
from devcheck.workload.program import (
    Ended,
    private_folder,
    program_name,
    run_program,
    why_not_reached,
)

if TYPE_CHECKING:
    from devcheck.run.choice import Choices


def run(
    command: Sequence[str],
    *,
    fixes: Report | None,
    mapping: Mapping[str, str],
    check: bool,
    keep_watching: bool = False,
) -> tuple[Report, int]:
    """The report, and the exit code to pass on."""
    started = time.monotonic()
    choices, settings = _from_the_scan(fixes) if fixes else (None, {})
    refusals = [REFUSAL.pattern, DRIVER_ERROR.pattern]
    with private_folder(
        run=True,
        map=mapping,
        check=check,
        keep_watching=keep_watching,
        refusals=refusals,
        **settings,
    ) as folder:
        with checking(folder) if check else contextlib.nullcontext(Outcome()) as outcome:
            ended = run_program(command, folder, meanwhile=_answer_a_request)
        journals = read_journals(folder)
    for event in journals.events["bad-input"]:
        raise BadInputError(event.text)
    journals.replacements = [outcome.confirmed(each) for each in journals.replacements]
    failures = of_failure(ended, journals, knows_of_nans=bool(outcome.findings))
    findings = [*outcome.findings, *failures, *of_replacements(journals)]
    findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    report = Report(
        kind="run",
        devcheck_version=__version__,
        created=datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ"),
        seconds=round(time.monotonic() - started, 3),
        verdict=_verdict(command, ended, journals, findings, choices),
        findings=findings,
        replacements=journals.replacements,
        checked=outcome.checked,
    )
    outcome.add_to(report.verdict)
    found_errors = check and any(finding.severity == "error" for finding in findings)
    return report, ended.exit_code or int(found_errors)


def _from_the_scan(scan: Report) -> tuple["Choices", dict[str, Any]]:
    """With the settings that apply them. A run without a scan need not wait for the op table."""
    from devcheck.run import source
    from devcheck.run.choice import choose

    choices = choose(scan)
    narrows = any(
        (each.device, each.dtype) == ("mps", "float64") for each in choices.missing_dtypes
    )
    return choices, {"fixes": source.table(choices), "narrows_on_mps": narrows}


def _answer_a_request(folder: Path) -> None:
    if (folder / REQUEST_FILE).exists() and not (folder / FALLBACKS_FILE).exists():
        from devcheck.run import source

        (folder / "unfinished").write_text(json.dumps(source.own_fallbacks()), encoding="utf-8")
        (folder / "unfinished").rename(folder / FALLBACKS_FILE)


def _verdict(
    command: Sequence[str],
    ended: Ended,
    journals: Journals,
    findings: list[Finding],
    choices: "Choices | None",
) -> Verdict:
    name = program_name(command)
    reasons = [f"{each.code}: {each.message}" for each in findings if each.severity == "error"]
    reasons += [f"{cause}." for cause in ended.hidden]
    how = "was interrupted" if ended.ending == "interrupted" else "ended"
    summary = f"{name} {how} with exit code {ended.exit_code}"
    if ended.exit_code:
        reasons.append(f"{summary}.")
    calls = sum(each.calls for each in journals.replacements)
    return Verdict(
        not reasons,
        reasons,
        notes=[
            *_out_of_reach(command, ended, journals),
            *(_about_the_report(choices, journals) if choices else ()),
            *_unwatched(ended, journals),
            *mapping_notes(journals.replacements),
            *journals.texts("note"),
        ],
        summary=f"{summary}; {count(calls, 'call')} replaced.",
    )


def _out_of_reach(command: Sequence[str], ended: Ended, journals: Journals) -> Iterator[str]:
    for version in journals.texts("too-old"):
        yield f"The program ran as it is: its torch is {version}, and devcheck run needs 2.0."
    if not ended.reached:
        yield f"The program ran as it is: {why_not_reached(command)}."
    elif not (journals.events["torch"] or journals.events["too-old"]):
        yield "The program never imported torch."


def _unwatched(ended: Ended, journals: Journals) -> Iterator[str]:
    seen = journals.events["running"] or journals.events["refused"]
    tracebacks = journals.tracebacks
    may_be_an_op = not tracebacks or "RuntimeError" in tracebacks or REFUSAL.search(tracebacks)
    if ended.ending == "failed" and journals.events["unwatched"] and may_be_an_op and not seen:
        yield (
            "Once the program had settled into a loop, not every call was watched. If an op ended "
            "it, run it again with --keep-watching."
        )


def _about_the_report(choices: "Choices", journals: Journals) -> Iterator[str]:
    again = "Its fixes were applied all the same; scan this machine to verify them here."
    for version in journals.texts("torch"):
        if version != choices.torch_version:
            yield (
                f"The report is from another torch: {choices.torch_version}, and the program "
                f"has {version}. {again}"
            )
    used = {(each.device, each.text or processor_name()) for each in journals.events["device"]}
    # A program on a GPU prepares its data on the CPU.
    for kind, name in sorted({each for each in used if each[0] != "cpu"} or used):
        if kind not in choices.devices:
            yield (
                f"The report is from another device: {listed(list(choices.devices))}, and the "
                f"program ran on {kind} ({name}), to which its fixes do not apply."
            )
        elif name not in choices.devices[kind]:
            yield (
                f"The report is from another device: {listed(choices.devices[kind])}, and the "
                f"program ran on {name}. {again}"
            )
    if choices.unfixed:
        yield f"No verified fallback can be applied for {some(choices.unfixed, 5)}."
