"""A device that is not here, as a user names it to `predict --target` and `trace --pretend`."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from devcheck.model.errors import BadInputError
from devcheck.model.gpu_models import model_named, models, spelled
from devcheck.model.spelling import did_you_mean

FORMS = "mps[@VERSION], cuda@CAPABILITY, rocm@GFX or a card's name, such as T4"

_RELEASE = re.compile(r"v?([0-9]{1,4}(?:\.[0-9]{1,4}){1,2})(?:\+[\w.]+)?")
_CAPABILITY = re.compile(r"(?:sm_?|compute_)?([1-9][0-9]?)\.?([0-9])[af]?")
_GFX = re.compile(r"(?:gfx)?((?:[6-9]|1[0-9])[0-9][0-9a-f])(?::[\w+-]+)*")
# What may follow a card's name: the same chip, with memory that the table does not know.
_VARIANT = re.compile(r"(?:(?:ti|super|laptop|mobile|max q|d|sff|nx|nano|mig|\d+[a-cq])\b ?)*")
_MAC = re.compile(
    r"(?:apple |mac(?:os|book)?\b ?(?:(?:air|pro|mini|studio) ?)?)*"
    r"(?:m[1-9](?: ?(?:pro|max|ultra))?|(?<= )silicon)?(?: (?P<gigabytes>[0-9]{1,3}) ?gb)?"
)
_OTHER_VENDOR = re.compile(r"\b(?:intel|arc|xpu|gaudi|ascend|npu|tpu)")
# Major versions. One beyond the tables is unknown, not wrong.
_OLDEST, _NEWEST = 2, 19


@dataclass(frozen=True)
class Target:
    kind: Literal["mps", "cuda", "rocm"]
    # Of torch, as it was given: "2.5" or "2.5.1".
    release: str | None = None
    # "8.6" or "gfx1100". None for mps, and for a bare `cuda` or `rocm`.
    capability: str | None = None
    card: str | None = None
    # In bytes, from the least: some cards are sold in several sizes. Empty if it is not known.
    memory: tuple[int, ...] = ()

    @property
    def memory_bytes(self) -> int | None:
        return min(self.memory, default=None)

    @property
    def vendor(self) -> str:
        return {"mps": "Apple", "cuda": "NVIDIA", "rocm": "AMD"}[self.kind]

    @property
    def name(self) -> str:
        return f"{self.vendor} {self.card or 'GPU'}"


def parse_target(text: str, option: str = "--target", forms: str = FORMS) -> Target:
    """Any target may end in `@VERSION`, a release of torch. `option` and `forms` are for errors."""
    given = f"{option} {text!r}"
    first, *rest = (part.strip().lower() for part in text.split("@"))
    if first == "mps":
        target = Target("mps")
    elif first and (mac := _MAC.fullmatch(first)):
        target = Target("mps", memory=(int(mac["gigabytes"]) * 2**30,) if mac["gigabytes"] else ())
    elif first == "cuda":
        target = _cuda(rest.pop(0), given) if rest else Target("cuda")
    elif first == "rocm":
        target = _rocm(rest.pop(0), given) if rest else Target("rocm")
    elif first.startswith("sm_"):
        target = _cuda(first, given)
    elif first.startswith("gfx"):
        target = _rocm(first, given)
    elif card := _card(first):
        target = card
    else:
        raise BadInputError(f"{given} is unknown{_hint(first)}: give {forms}")
    if not rest:
        return target
    if release := _RELEASE.fullmatch("@".join(rest)):
        return replace(target, release=release[1])
    raise BadInputError(f"{given} needs a torch version after its last @, such as 2.5.1")


def _card(name: str) -> Target | None:
    model = model_named(name[:200])
    if model is None or not _VARIANT.fullmatch(model.variant):
        return None
    is_amd = model.capability.startswith("gfx")
    card = f"{model.name} {model.variant.upper()}".strip()
    return Target("rocm" if is_amd else "cuda", None, model.capability, card, model.memory)


def _cuda(text: str, given: str) -> Target:
    found = _CAPABILITY.fullmatch(text)
    if found and _OLDEST <= int(found[1]) <= _NEWEST:
        capability = f"{found[1]}.{found[2]}"
        if text == capability and _is_toolkit(capability):
            raise BadInputError(
                f"{given} names a version of CUDA: give the card's compute capability, as in "
                "cuda@8.6, or its name"
            )
        return Target("cuda", capability=capability)
    if (card := _card(text)) and card.kind == "cuda":
        return card
    raise BadInputError(f"{given} needs a compute capability, as in cuda@8.6 or cuda@sm_86")


def _is_toolkit(capability: str) -> bool:
    major, minor = map(int, capability.split("."))
    return major == 13 or (major in (11, 12) and minor > 1)


def _rocm(text: str, given: str) -> Target:
    if found := _GFX.fullmatch(text):
        return Target("rocm", capability=f"gfx{found[1]}")
    if (card := _card(text)) and card.kind == "rocm":
        return card
    raise BadInputError(f"{given} needs a gfx target, as in rocm@gfx1100 or rocm@gfx90a")


def _hint(word: str) -> str:
    if _OTHER_VENDOR.search(word):
        return " (the tables cover NVIDIA, AMD and Apple)"
    if hint := did_you_mean(word, ("mps", "cuda", "rocm")):
        return hint
    names = {key: model.name for key, model in models().items()}
    # A card that is not listed may be newer than the table: offer none of another series.
    if series := re.search(r"rtx|gtx|rx", word):
        names = {key: name for key, name in names.items() if series[0] in name.lower()}
    # Two digits are easily swapped, and difflib would offer a card with one of them changed.
    swapped = [key for key in names if sorted(key) == sorted(spelled(word))]
    return did_you_mean(spelled(word), swapped or names, shown=names)
