from msgspec import Struct


class RequirementOutcome(Struct):
    # A selector of --require, or a policy's entry in words.
    requirement: str
    met: bool
    # The stacks and the devices that met it.
    stacks: list[str] = []
    devices: list[str] = []
    # Why it is not met.
    detail: str = ""


class WaiverOutcome(Struct):
    # What the policy's waiver matches, in words.
    waiver: str
    reason: str
    # How many failing cases and findings it matches. An expired waiver excuses none of them.
    matched: int
    expires: str | None = None
    expired: bool = False
    # Where those cases and findings are.
    devices: list[str] = []


class Verdict(Struct):
    """`reasons` and `notes` say everything in words; the fields after them serve scripts."""

    passed: bool
    # Why it failed; empty when it passed.
    reasons: list[str]
    # What a reader must know either way: whose torch was examined, no GPU, waivers.
    notes: list[str] = []
    # The GATE options that it was judged by, such as "--require cuda".
    options: list[str] = []
    requirements: list[RequirementOutcome] = []
    waivers: list[WaiverOutcome] = []
    # The Python whose torch was examined, and those before it that had none.
    interpreter: str | None = None
    passed_over: list[str] = []
    # The headline's reason, short enough for one line of a terminal.
    summary: str = ""
    # What this scan says nothing about.
    not_checked: list[str] = []
