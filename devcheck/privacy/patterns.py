"""What is private by its look alone, whoever's machine the text comes from.

Each pattern starts at a word's edge or repeats a bounded number of times, so that a driver's
flood of output costs linear time.
"""

import ipaddress
import re
from collections.abc import Callable

# A language model's tokens and a parser's.
_KINDS_OF_TOKEN = (
    "pad eos bos unk sep cls mask eot eod start end stop special next last first max num per "
    "image video audio expected unexpected"
)
_NO_SECRET_TOKENS = "".join(f"(?<!(?<![a-z]){kind}.token)" for kind in _KINDS_OF_TOKEN.split())
_SECRET_WORD = (
    rf"(?:token{_NO_SECRET_TOKENS}|secret|passw(?:or)?d|passphrase|credentials?"
    r"|(?:api|access|private|secret|account|license|auth|master|encryption|signing|subscription"
    r"|app|client|service|admin|aws|hf|hub|wandb|openai)[_-]?key(?:[_-]?id)?|hf.auth)"
)
SECRET_NAME = re.compile(rf"(?i:{_SECRET_WORD})(?![A-Za-z])|_(?:KEY|PASS|PWD|PAT|AUTH|DSN)$")
# A colour code or an escape such as \n or %2F ends in a letter, and is no part of the next word.
WORD_START = r"(?:(?<![^\W_])|(?<=[\d\[]m)|(?<=\\[nt])|(?<=%[23][A-F0]))"

_NETWORK_WORD_BEFORE = re.compile(
    r"(?://|@|(?<![a-z])(?:ip|ipv4|inet|addr|address|host|server|peer|proxy|gateway|node|remote"
    r"|connect\w* (?:to|from|with)|reach\w*|listening on))[\s:='\"(\[<]*$",
    re.IGNORECASE,
)
_PORT_OR_MASK = re.compile(r":\d{2,5}\b|/\d\d(?![\w/.])|<\d+>| port \d")
# No GPU library or driver with a four-part version has a major or minor number above this.
_HIGHEST_VERSION = 32
_VERSION_WORD_BEFORE = re.compile(r"(?i)curand|cufft|tensorrt|nvinfer|(?:version|[=<>~]=)\W*$")


def _ipv4(match: re.Match[str]) -> str:
    """Four numbers are an address or a version, and the words beside them tell which."""
    octets = [int(part) for part in match[0].split(".")]
    if max(octets) > 255 or octets[0] in (0, 127):
        return match[0]
    before = match.string[max(0, match.start() - 60) : match.start()].rpartition("\n")[2]
    if _NETWORK_WORD_BEFORE.search(before) or _PORT_OR_MASK.match(match.string, match.end()):
        return "[address]"
    if octets[0] == 10:
        # The usual private network, and also cuRAND's and TensorRT's major version.
        return match[0] if _VERSION_WORD_BEFORE.search(before) else "[address]"
    return "[address]" if max(octets[:2]) > _HIGHEST_VERSION else match[0]


def _ipv6(match: re.Match[str]) -> str:
    try:
        ipaddress.IPv6Address(match[0])
    except ValueError:
        return match[0]
    # C++ names such as c10::add are valid addresses too, but no network starts as they do.
    return "[address]" if re.match(r"(?i)[23]|f[c-f]", match[0]) else match[0]


_HEX = "[0-9a-fA-F]"
_END = r"(?![A-Za-z0-9])"
_LABELS = r"""["']?[ \t]{0,3}[=:][ \t]{0,3}["']?"""
_NAME = r"\w(?:[\w.-]{0,250}\w)?"
_KERNEL = r"\d+\.\d+\S{0,80} (?:#\d|Darwin Kernel)"

_QUOTE = r"""\\{0,3}["']"""
# What stands where a secret would: a mark, a variable, a type or a traceback's source.
_NO_VALUE = (
    r"(?!(?:\[\w+\]|<[^\s>]{1,40}>|\$[A-Z_]+|\*+|(?i:none|null|true|false))(?![^\s\"'\\,;&)\]}/])"
    r"|\$[{(]|[A-Z_]{1,40}\]|--[a-z]|(?:self|args|config|cfg|os|kwargs)\.|(?:Optional|Union)\["
    r"|(?:hf_|auth_|access_)?(?:token|password|api_key)[,)])"
)
_NO_PROSE = (
    r"(?!(?i:is|was|to|or|and|if|in|for|with|when|must|not?|the|an?|str|cannot|can|could|unable"
    r"|failed|please|required|missing|invalid|expired|expected|argument|option|flag|permission"
    r"|authentication)[.,:)]?(?!\S))"
)
# A secret may hold any sign, so a bare one ends only where the next field plainly starts.
_BARE = (
    r"""(?![=:,;&)\]}{]|\\+["'])(?:[^\s"'&,;]|["'](?=\w)|[&,;](?![\w.-]{1,40}[=:]|[\s"']|$))+"""
    r"(?<![)\]}\\`])"
)
# The line may have been cut before the closing quote.
_VALUE = (
    rf"(?:(?:Some\(|b)?(?P<quote>{_QUOTE})(?![\s,)\]]){_NO_VALUE}"
    r"(?:(?!(?P=quote))(?:\\.|.))+(?P=quote)?"
    rf"|{_NO_VALUE}{_NO_PROSE}(?!(?:Some\(|b)[\"']){_BARE})"
)
# A count or an id of tokens is short, and so is a number that a password may be.
_COUNT = r"""(?!(?i:token)["']?[\s=:,"']{1,40}-?\d{1,6}(?:\.\d+)?(?![^\s"',;)\]}]))"""
_SECRET_LABEL = rf"{_COUNT}(?:(?i:{_SECRET_WORD}|[_-](?:pass|pwd)(?<!ward.pass))|_(?:KEY|PAT|AUTH))"
_SECRET_CLUE = r"token|secret|pass|pwd|credential|key|[_-](?:pat\b|auth)"
_ASSIGNS = (
    # Kubernetes lists a variable's name and value apart, and Megatron aligns with dots.
    rf"(?:{_QUOTE}\]?)?(?:,?\s{{1,40}}value: |, ?{_QUOTE}value{_QUOTE}: ?| \.{{3,80}} "
    r"|[ \t]{0,40}(?:=>|:=|<-|=|:(?!/))[ \t]{0,40})"
)


def literal(text: str) -> str:
    """A pattern for the text, also as it stands inside a shell's single quotes."""
    return re.escape(text).replace("'", """'(?:"'"'|')?""")


class Substitution:
    """`clue` is a quick search of the lower-cased text, which every match must also satisfy."""

    def __init__(self, clue: str, pattern: str, mark: str | Callable[[re.Match[str]], str]) -> None:
        self._clue = re.compile(clue)
        self._pattern = pattern
        self._mark = mark

    def apply(self, text: str) -> str:
        return re.sub(self._pattern, self._mark, text) if self._clue.search(text.lower()) else text


# In order: a token may hold what looks like an id, and a URL's password like an e-mail address.
PATTERNS = (
    Substitution(
        "-----",
        r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,40}-----|\Z)",
        "[token]",
    ),
    # A password may hold any sign, so it reaches to the last @ that is not a revision's.
    Substitution(
        "@",
        r"(?<=://)(?!git@)(?:"
        r"(?!(?:localhost|[\w-]{1,63}\.[\w.-]{1,200}):\d{2,5}/)[^\s/:\[\"]*:"
        r"""(?:(?!://|["'][,:])\S)*(?<!\.git)@(?!sha256:)|[^\s/"]+@)""",
        "[token]@",
    ),
    Substitution(
        "bearer|authorization",
        r"(?i)\b(bearer|authorization:\s{0,3}(?:basic|token)) [\w.~+/=-]{8,}",
        r"\1 [token]",
    ),
    Substitution("cookie:", r"(?i)(\bcookie: ?)[\w-]{1,64}=[^\n'\"]+", r"\1[token]"),
    Substitution(
        _SECRET_CLUE,
        # Before a colon, the end of a path is no label.
        rf"(?P<path>/[\w.-]{{1,64}}:(?=\s))|(?P<label>{_SECRET_LABEL}{_ASSIGNS}){_VALUE}",
        lambda match: match["path"] or f"{match['label']}[token]",
    ),
    # A flag or a variable's name, and then its value as the next word or the next item of a list.
    Substitution(
        _SECRET_CLUE,
        r"((?:(?<![\w-])--?(?!-|no-)[\w.-]{0,40}?|\b(?:ENV|setenv) \w{0,40}?"
        r"""|\(["'](?=[A-Z_]{1,60}["'],)\w{0,40}?)"""
        rf"(?:{_SECRET_LABEL}|(?<=--)(?:key|pass|pwd|auth|pat))"
        rf"(?:{_QUOTE},\s{{0,40}}(?={_QUOTE})|(?:{_QUOTE})?[ \t]{{1,3}}(?:\\\n\s{{0,40}})?|=))"
        + _VALUE,
        r"\1[token]",
    ),
    Substitution(
        "login|curl|sshpass",
        r"(\bwandb login |\b(?:login|sshpass) (?:\S{1,80} ){0,4}?-p "
        rf"|\bcurl (?:\S{{1,200}} ){{0,8}}?(?:-u|--user) ){_VALUE}",
        r"\1[token]",
    ),
    # A signed URL's, or a long one: not a signal's name or a function's signature.
    Substitution(
        "sig",
        r"(?i)((?:[?&]|&amp;|\bx-(?:amz|goog)-)sig(?:nature)?=|sig(?:nature)?=(?=[\w%+/]{32}))"
        r"[\w%+/=.~-]+",
        r"\1[token]",
    ),
    Substitution(
        r"[_.-][\w-]{16}|akia|asia|aiza|eyj",
        rf"{WORD_START}(?:(?:hf|gh[pousr]|npm)_[A-Za-z0-9]{{16,}}|(?:AKIA|ASIA)[A-Z0-9]{{16}}"
        r"|(?:github_pat_|glpat-|sk-|[sr]k_live_|xox[a-z]-|nvapi-|pypi-Ag|AIza|ya29\.)[\w-]{16,}"
        r"|eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*)",
        "[token]",
    ),
    Substitution("-", rf"(GPU|MIG)-{_HEX}{{8,32}}(?:-{_HEX}{{1,12}}){{0,4}}", r"\1-[uuid]"),
    Substitution(
        f"[-_]{_HEX}{{12}}", rf"{_HEX}{{8}}(?:[-_]{_HEX}{{4}}){{3}}[-_]{_HEX}{{12}}", "[uuid]"
    ),
    # A machine id or a bare UUID, and a container id. A commit's 40 digits are kept.
    Substitution(f"{_HEX}{_HEX}{{31}}", rf"{WORD_START}(?:{_HEX}{{32}}){{1,2}}{_END}", "[id]"),
    # AMD's name for a GPU's UUID, and an AWS account in a resource's or a registry's name.
    Substitution("unique", rf"(?i)(unique[ _]id[\s\"':=]{{1,40}})(?:0x)?{_HEX}{{12,}}", r"\1[id]"),
    Substitution(r"arn:aws|\.dkr", r"(?<=:)\d{12}(?=:)|(?<!\d)\d{12}(?=\.dkr\.)", "[id]"),
    Substitution(
        "i-|ocid1",
        rf"{WORD_START}(?:i-[0-9a-f]{{17}}|i-[0-9a-f]{{8}}|ocid1\.[\w.-]{{20,}}){_END}",
        "[instance]",
    ),
    Substitution(
        "instance",
        r"(?i)(instance[ _-]?id[\s\"':=]{1,6})(?=[a-z-]{0,40}\d)[\w-]{6,}",
        r"\1[instance]",
    ),
    Substitution(
        "serial|s/n|sn",
        rf"(?i){WORD_START}((?:serial(?:[ _-]?(?:number|no\.?))?|s/n|sn(?=[:=]))[\s\"':=#]{{1,40}})"
        r"(?=[a-z-]{0,40}\d)[\w-]{5,}",
        r"\1[serial]",
    ),
    Substitution(
        "@",
        r"(?<![\w.+-])(?!git@)[\w.+-]{1,64}@(?:[A-Za-z][\w-]{0,62}\.){1,6}[A-Za-z]{2,}\b",
        "[email]",
    ),
    # A shell's prompt, in a log from any machine.
    Substitution(
        "@",
        r"(?<![\w./-])[\w.-]{1,64}@[\w.-]{1,64}(?=:[~/]| [\w~.-]{1,64}\][$#])",
        "[user]@[host]",
    ),
    # A label, the line of `uname -a`, NCCL's prefix and a Mac's name.
    Substitution("name", rf"(?i)(\b(?:host|node) ?name{_LABELS}){_NAME}", r"\1[host]"),
    Substitution("name", rf"(?i)(\buser ?name{_LABELS}){_NAME}", r"\1[user]"),
    Substitution("user|logname", rf"(\b(?:SUDO_USER|USER|LOGNAME)=){_NAME}", r"\1[user]"),
    Substitution("linux|darwin", rf"\b(Linux|Darwin) {_NAME}(?= {_KERNEL})", r"\1 [host]"),
    Substitution("nccl", rf"(?<![\w.-]){_NAME}(?=:\d+:\d+ \[\d+\] .{{0,60}}NCCL )", "[host]"),
    Substitution(r"\.local", r"(?<![\w./-])\w{1,63}(?:-\w{1,63}){1,8}\.local(?![\w./])", "[host]"),
    Substitution("-", rf"{WORD_START}(?:ip|ec2)(?:-\d{{1,3}}){{4}}(?:\.[a-z][\w-]*)*", "[host]"),
    Substitution(
        r"\.(?:internal|corp|lan|cluster)",
        r"(?<![\w.-])(?:[\w-]{1,63}\.){1,6}(?:internal|corp|lan|cluster\.local)(?![\w(]|\.\w)",
        "[host]",
    ),
    Substitution(
        "[:-]..[:-]",
        rf"(?<![\w-])(?:{_HEX}{{2}}([:-]))(?:{_HEX}{{2}}\1){{4}}{_HEX}{{2}}(?![\w:-])",
        "[address]",
    ),
    Substitution(
        r"\.\d{1,3}\.\d{1,3}\.\d",
        rf"{WORD_START}(?<![.+])\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?![^\W_]|\+|[.-]\d)",
        _ipv4,
    ),
    Substitution(
        f":{_HEX}{{0,4}}:",
        rf"(?<![\w:]){_HEX}{{4}}(?::{_HEX}{{0,4}}){{1,6}}:{_HEX}{{1,4}}(?!\w)",
        _ipv6,
    ),
)
