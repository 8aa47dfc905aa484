"""A workload's failures, grouped by the source line that makes the call."""

from dataclasses import dataclass

from msgspec.structs import replace

from devcheck.model.report import Report
from devcheck.model.result import Fallback, Result
from devcheck.model.words import count, device_range, some
from devcheck.render.matrix import is_fine
from devcheck.render.summary import fallback_label, within

NO_FAILURES = "No failure among the signatures that were checked."


@dataclass(frozen=True)
class SiteFailure:
    """One op, failing in one way, at one line."""

    headline: str
    detail: str
    fallback: Fallback | None

    def sentences(self) -> list[str]:
        fallback = f"Fallback: {fallback_label(self.fallback)}" if self.fallback else ""
        return [f"{part.rstrip('.')}." for part in (self.headline, self.detail, fallback) if part]


def failures_by_site(report: Report) -> dict[str, list[SiteFailure]]:
    """In the order of the source. A case of which nothing is known is under `not_checked`."""
    grouped: dict[str, dict[tuple[str, str], list[Result]]] = {}
    unjudged = set(map(id, _unjudged(report)))
    for result in report.results:
        if not is_fine(result) and id(result) not in unjudged:
            for site in result.sites:
                at_site = grouped.setdefault(site, {})
                at_site.setdefault((result.probe, result.status), []).append(result)
    return {
        site: [_site_failure(site, results) for results in grouped[site].values()]
        for site in sorted(grouped, key=_file_and_line)
    }


def not_checked(report: Report) -> list[str]:
    workload = report.scope.workload
    skipped: dict[str, dict[str, None]] = {}
    for result in _unjudged(report):
        skipped.setdefault(result.detail or result.status, {})[result.probe] = None
    lines = [f"{some(list(probes), 5)}: {reason}" for reason, probes in skipped.items()]
    return [*(workload.not_checked if workload else []), *lines]


def workload_title(report: Report) -> str:
    workload = report.scope.workload
    if workload is None:
        return "Workload"
    return f"Workload {workload.name} ({count(workload.signatures, 'op signature')})"


def _unjudged(report: Report) -> list[Result]:
    """Skipped, or unknown to a prediction that has no reason to suspect it."""
    suspected = {case for finding in report.findings for case in finding.cases}
    return [
        each
        for each in report.results
        if each.sites
        and (each.status == "skipped" or (each.status == "unknown" and each.case not in suspected))
    ]


def _site_failure(site: str, results: list[Result]) -> SiteFailure:
    first = results[0]
    devices = device_range(list(dict.fromkeys(result.device for result in results)))
    cases = len({result.case for result in results})
    how_many = f" ({count(cases, 'signature')})" if cases > 1 else ""
    inside = within([at for result in results for at in result.locations if at.site == site])
    headline = f"{first.probe}: {first.status} on {devices}{how_many}{inside and ', '}{inside}"
    return SiteFailure(headline, first.detail, _best_fallback(results))


def _best_fallback(results: list[Result]) -> Fallback | None:
    """One that worked for all of the cases, if any did; it is called verified only then."""
    worked = [{each.name for each in result.fallbacks if each.verified} for result in results]
    offered = [each for result in results for each in result.fallbacks]
    for fallback in offered:
        if all(fallback.name in names for names in worked):
            return fallback
    partly = next((fallback for fallback in offered if fallback.verified), None)
    if partly:
        return replace(partly, verified=False, detail="it worked for only some of these")
    return offered[0] if offered else None


def _file_and_line(site: str) -> tuple[str, int, str]:
    file, _, line = site.rpartition(":")
    return file, len(line), line
