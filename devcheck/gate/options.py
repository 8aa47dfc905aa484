"""The GATE options, checked before any work starts."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from devcheck.files.reports import load_report
from devcheck.files.text import FilePath
from devcheck.gate.policy import FAIL_ON, FailOn, Policy, combined
from devcheck.model.errors import BadInputError
from devcheck.model.report import Report
from devcheck.model.result import ran
from devcheck.model.selector import Selector, parse_selector
from devcheck.model.spelling import did_you_mean


@dataclass(frozen=True)
class GateOptions:
    require: tuple[Selector, ...] = ()
    # None leaves it to the policy, and then to "error".
    fail_on: FailOn | None = None
    policy: Policy = field(default_factory=Policy)
    baseline: Report | None = None
    # The options as they were given, for the verdict to record.
    given: tuple[str, ...] = ()

    @property
    def threshold(self) -> FailOn:
        return self.fail_on or self.policy.fail_on or "error"


def load_gate_options(
    require: Sequence[str] | None = None,
    fail_on: str | None = None,
    policy: FilePath | Sequence[FilePath] | None = None,
    baseline: FilePath | None = None,
) -> GateOptions:
    """Parse the selectors and read the files, or raise BadInputError."""
    selectors = tuple(map(parse_selector, dict.fromkeys(require or ())))
    given = [f"--require {selector.text}" for selector in selectors]
    policies = [policy] if isinstance(policy, str | os.PathLike) else policy or ()
    named = [("--fail-on", fail_on), *(("--policy", p) for p in policies), ("--baseline", baseline)]
    # A file's folder would be a private detail.
    given += [f"{flag} {os.path.basename(value)}" for flag, value in named if value]
    return GateOptions(
        require=selectors,
        fail_on=None if fail_on is None else _parse_fail_on(fail_on),
        policy=combined(list(map(_load_policy, policies))),
        baseline=None if baseline is None else _load_baseline(baseline),
        given=tuple(given),
    )


def recorded_options(given: Sequence[str]) -> GateOptions | None:
    """The options that a verdict records, or None if a file was among them."""
    values: dict[str, list[str]] = {"--require": [], "--fail-on": []}
    for flag, _, value in (option.partition(" ") for option in given):
        if flag not in values:
            return None
        values[flag].append(value)
    return load_gate_options(values["--require"], next(iter(values["--fail-on"]), None))


def _parse_fail_on(word: str) -> FailOn:
    for choice in FAIL_ON:
        if word == choice:
            return choice
    hint = did_you_mean(word, FAIL_ON)
    raise BadInputError(f"--fail-on {word!r} is unknown{hint}: give {', '.join(FAIL_ON)}")


def _load_policy(path: FilePath) -> Policy:
    # Most runs have no policy, and need not pay for importing a YAML parser.
    from devcheck.gate.policy_file import load_policy

    return load_policy(path)


def _load_baseline(path: FilePath) -> Report:
    """A baseline that tested little would let regressions through unseen."""
    baseline = load_report(path, what="baseline")
    name = f"the baseline {os.fspath(path)}"
    if baseline.kind != "scan":
        raise BadInputError(f"{name} is a saved {baseline.kind}, not a scan")
    if baseline.partial:
        raise BadInputError(f"{name} is partial: save one from a scan that ran to its end")
    if not any(map(ran, baseline.results)):
        raise BadInputError(f"no case ran in {name}")
    return baseline
