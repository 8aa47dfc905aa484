"""Whose home a path lies in, in the layouts of laptops, companies and clusters."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from devcheck.privacy.ordinary import is_ordinary
from devcheck.privacy.patterns import WORD_START, Substitution, literal

# A compiler's -L or -I may stand right before a path.
_PATH_START = rf"(?:{WORD_START}(?<![._~-])|(?<=-[A-Z]))"
_DEEPEST = 5

_SEPARATOR = r"(?:\\{0,4}/|\\{1,4}|%2F|%5C)"
_HOMES = r"(?:nfs|net|user|[a-z])?[-_]?home(?:s|dirs?|[-_]?\d{1,3}|[-_](?:nfs|local))?|Users"
# These mean other things too, so they count only near the start of an absolute path.
_MAYBE_HOMES = r"(?i:users\d?)|user|people|u\d?"
_HIDDEN_IN_A_HOME = r"\.(?:local|cache|conda|cargo|rustup|pyenv|virtualenvs)"
_CLUE = re.compile(r"home|user|people|/u\d?/|/\.|settings|inductor_|-of-|bazel_")
_START = re.compile(
    r"(?:[/\\]|%2F|%5C)(?:"
    rf"(?:(?P<sure>{_HOMES}|Documents and Settings)|(?P<maybe>{_MAYBE_HOMES}))(?={_SEPARATOR})"
    rf"|(?<=\w/)(?<!/opt/)(?<!/srv/)(?<!/lib/)(?P<maybe_name>\w[\w.@-]{{0,63}})"
    # A project may have a .cargo/config.toml or a .conda/bin/python of its own.
    rf"(?=/{_HIDDEN_IN_A_HOME}/(?!config|bin/python))"
    r"|(?:torchinductor_|pytest-of-|_bazel_)(?P<name>\w(?:[\w.-]{0,62}\w)?))"
)
_IN_A_URL = re.compile(r"https?://[^\s'\",;|\\]*$")
_DRIVE = re.compile(r"(?i)(?:\b[a-z]:|/mnt/[a-z])\\*$")
# Not a path that goes on after a mark or a variable, nor one of the system's own.
_NEAR_THE_TOP = re.compile(
    rf"""{_PATH_START}(?<![\0}}])(?<![rt]\])(?<![ER)}}]")(?<![ER)}}]"')"""
    r"(?!/(?:run|etc|sys|proc|api|root|usr/(?:local|lib|include|share|src))\b)"
    rf"(?:/(?!(?:{_HOMES}|{_MAYBE_HOMES})\b)[\w.-]+){{0,4}}\Z"
)

_NAME = r"[\w.][\w.@+~-]{0,63}(?<!\.)"
_SPACED = r"\w[\w.'~-]{0,30}(?: [\w.'-]{1,30})"
_UNIX_FOLDER = re.compile(
    rf"""(?:\\{{0,4}}/|%2F)(
    (?=[A-Z]\S{{0,30}}\ [A-Z])(?-x:{_SPACED}){{1,2}}(?=/)
    |(?<=/Users/)(?-x:{_SPACED})(?=/)
    # A Windows domain, and a name such as o'neil, which a shell's quoting may have split.
    |(?:[A-Z][A-Z\d.-]{{1,30}}\\{{1,4}}|[\w.-]{{1,30}}\\{{1,4}}(?={_NAME}/))?
    (?:\w{{1,9}}'(?:"'"')?(?={_NAME}/))?{_NAME})""",
    re.VERBOSE,
)
_WINDOWS_FOLDER = re.compile(
    rf"""{_SEPARATOR}({_SPACED}{{1,3}}(?=[\\/"])|(?:\w{{1,9}}''?(?={_NAME}[\\/]))?{_NAME})"""
)
_SCRUBBED_NAME = re.compile(r"""/(?:\[user\]|\0|['"]{0,2}\$)""")

# Folders that hold homes.
_GROUP = re.compile(
    r"(?i)(?:users|homes?)\d{0,2}|u\d|people|accounts|members|employees|staff|faculty|students?"
    r"|(?:under)?grads?|phds?|postdocs?|guests|visitors|interns|external|groups?|teams?|labs?"
    r"|research(?:ers)?|hpc|nfs|net|local|ldap|ad|corp|domain|likewise(?:-open)?"
)
_DOMAIN_OR_NUMBER = re.compile(
    r"[A-Z][A-Z_-]+\d{0,2}|\d{1,5}|[\w.-]+\.(?i:com|org|net|edu|gov|local|lan|corp|internal)"
    r"|[\w-]+(?:\.[\w-]+)+\.[a-z]{2}"
)
_CONDA = r"(?:ana|mini)conda\d?|(?:mini|mamba)forge\d?"
_FIRST_IN_A_HOME = re.compile(rf"{_HIDDEN_IN_A_HOME}|{_CONDA}")
# Software and shared folders.
_NOBODY = re.compile(
    rf"""\..*|[^@]*\d\.\d[^@]*|{_CONDA}|(?:cuda|cudnn|nccl|rocm|tensorrt|python)[-_]?\d*|libtorch.*
    |linuxbrew|conda|spack|nvidia|(?:py)?torch|vllm|ollama|venv|envs?|bin|lib(?:64|s)?|include|opt
    |usr|src|tmp|apps?|software|tools|data(?:sets?)?|models?|projects?|work(?:space)?|build|cache
    |scratch|shared?|public|default|all\ users|library|desktop|documents|downloads|root""",
    re.IGNORECASE | re.VERBOSE,
)
_FILE = re.compile(r".+\.(?:py|ipynb|sh|rs|cpp|so|txt|log|json|ya?ml|html|pth?|zip|gz|whl)")


def own_home(home: str, mark: str) -> Substitution:
    if home.startswith("/"):
        path = literal(home)
    else:
        # A Windows path also appears with forward slashes, doubled ones, and in either case.
        path = "(?i:{})".format(r"[\\/]{1,2}".join(map(literal, re.split(r"[\\/]", home))))
    clue = re.escape(re.split(r"[\\/']", home)[-1].lower())
    return Substitution(clue, rf"{_PATH_START}{path}(?![\w-]|[.@]\w)", mark)


def named_in(text: str, own: Collection[str] = (), home: str | None = None) -> Iterator[str]:
    """The telling names that a text's paths give."""
    for start, end in owners(text, own, home):
        for folder in re.split(r"[\\/]+|%2F", text[start:end]):
            # jo@example.com, jo.CORP and CORP+jo are plain jo elsewhere.
            bare = re.sub(r"@.*|\.[A-Z]+$|.*\+", "", folder)
            for name in dict.fromkeys([folder, bare, *bare.split()]):
                if not (is_ordinary(name) or _GROUP.fullmatch(name)):
                    yield name


def owners(text: str, own: Collection[str], home: str | None) -> Iterator[tuple[int, int]]:
    """Where the paths in a text name a person. `own` and `home` are those of devcheck's user."""
    position = 0
    known_groups = (home or "").split("/")[:-1]
    searching = _CLUE.search(text.lower())
    while searching and (start := _START.search(text, position)):
        position = start.end()
        before = text[max(0, start.start() - 200) : start.start()]
        on_drive = _DRIVE.search(before[-10:])
        sure = start["sure"] or start["name"] or (on_drive and start["maybe"])
        top = len(before.rsplit("/", 4)[0])
        if _IN_A_URL.search(before) or not (sure or _NEAR_THE_TOP.search(before, top)):
            continue
        if name := start["name"] or start["maybe_name"]:
            if not (is_ordinary(name) or _NOBODY.fullmatch(name)):
                yield position - len(name), position
            continue
        on_windows = on_drive or (start[0][0] == "\\" or start[0].startswith("%5C"))
        folders = list(_folders(text, position, bool(on_windows)))
        names = [folder[1] for folder in folders]
        if folders and _SCRUBBED_NAME.match(text, folders[-1].end()):
            names.append("")
        private = [folders[at] for at in _private(names, {"", *own}, known_groups) if names[at]]
        if private:
            position = private[-1].end()
            yield private[0].start(1), position


def _folders(text: str, position: int, on_windows: bool) -> Iterator[re.Match[str]]:
    """Those that may belong to the home's path. Windows does not nest homes."""
    pattern, depth = (_WINDOWS_FOLDER, 1) if on_windows else (_UNIX_FOLDER, _DEEPEST)
    for _ in range(depth):
        folder = pattern.match(text, position)
        if folder is None:
            return
        position = folder.end()
        if _FILE.fullmatch(folder[1]) and not text.startswith(("/", "\\"), position):
            return
        yield folder


def _private(names: list[str], own: Collection[str], known_groups: Collection[str]) -> list[int]:
    """The owner, and the folders above it that cannot be told from one."""
    owner = 0
    while owner < len(names) - 1 and names[owner] not in own:
        if names[owner] not in known_groups and not _holds_homes(names[owner:]):
            break
        owner += 1
    if names and names[owner] in own:
        return [] if _NOBODY.fullmatch(names[owner]) else [owner]
    # /home/physics/jo/.local shows that physics is a group.
    below = names[owner + 1 : owner + 3]
    if len(below) == 2 and _FIRST_IN_A_HOME.fullmatch(below[1]) and not is_ordinary(below[0]):
        owner += 1
    return [
        at
        for at, name in enumerate(names[: owner + 1])
        if not (_NOBODY.fullmatch(name) or _GROUP.fullmatch(name))
    ]


def _holds_homes(names: list[str]) -> bool:
    name, below = names[:2]
    if _GROUP.fullmatch(name) or below in ("users", "home"):
        return True
    if _NOBODY.fullmatch(name) or _NOBODY.fullmatch(below):
        return False
    # Large sites sort homes by their first letters: /home/j/jo, /home/physics/j/jo.
    return _DOMAIN_OR_NUMBER.fullmatch(name) is not None or any(
        len(letters) < 3 and (inside.startswith(letters) or not inside)
        for letters, inside in pairwise(names[:3])
    )
