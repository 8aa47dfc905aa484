"""Who and where we are: the names and secrets that no pattern could recognise."""

import os
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass

from devcheck.privacy.homes import named_in, own_home
from devcheck.privacy.ordinary import is_ordinary
from devcheck.privacy.patterns import SECRET_NAME

_USER_VARIABLES = ("USER", "LOGNAME", "USERNAME", "SUDO_USER", "SLURM_JOB_USER", "GITHUB_ACTOR")
_HOST_VARIABLES = (
    "HOSTNAME",
    "HOST",
    "COMPUTERNAME",
    "USERDOMAIN",
    "SLURMD_NODENAME",
    "SLURM_SUBMIT_HOST",
    "NODE_NAME",
    "MASTER_ADDR",
)
_ADDRESS_VARIABLES = ("SSH_CONNECTION", "MASTER_ADDR", "POD_IP", "KUBERNETES_SERVICE_HOST")
# Service accounts have these for a home.
_NOT_HOMES = {"", ".", "/tmp", "/usr", "/opt", "/var", "/bin", "/usr/sbin", "/usr/local", "/dev"}
_SHORTEST_SECRET = 6
# Each is looked for in every text. Any beyond these are still removed from their homes' paths.
_MOST_OWNERS = 100

_JSON_ESCAPE = re.compile(r'\\(?:([\\"])|u....|.)')
_UUID_FIELD = re.compile(r'"(?:uuid|serial|serial_number)":"([\w-]{8,})"')


@dataclass(frozen=True)
class Identity:
    # Our account and the one behind sudo.
    users: frozenset[str]
    # The people whose homes the record names.
    owners: frozenset[str]
    hosts: frozenset[str]
    home: str | None
    # What the user's shell can write for a name or for the home: `$USER` for `jo`.
    expansions: dict[str, str]
    addresses: frozenset[str]
    hardware_ids: frozenset[str]
    secrets: frozenset[str]


def discover_identity(record_json: str) -> Identity:
    """From this process and from the record, which may come from another machine."""
    account, account_home, host = _account_and_host()
    folder = os.path.expanduser("~").rstrip("/\\")
    home = None if folder in (*_NOT_HOMES, "~") else folder
    users = {account, *_values(_USER_VARIABLES), os.path.basename(account_home)} - {""}
    hosts = {host, *_values(_HOST_VARIABLES)}
    words = " ".join(_values(_ADDRESS_VARIABLES)).split()
    text = _JSON_ESCAPE.sub(lambda escape: escape[1] or "\n", record_json)
    text = own_home(home, "~").apply(text) if home else text
    found = dict.fromkeys(named_in(text, users, home))
    return Identity(
        users=frozenset(users),
        owners=frozenset(list(found)[:_MOST_OWNERS]) - users,
        hosts=frozenset({*hosts, *(name.partition(".")[0] for name in hosts)} - {""}),
        home=home,
        expansions=_expansions(account, host, home),
        addresses=frozenset(word for word in words if word.count(".") == 3),
        hardware_ids=frozenset(_UUID_FIELD.findall(record_json)),
        secrets=frozenset(_secrets()),
    )


def _expansions(account: str, host: str, home: str | None) -> dict[str, str]:
    if home and not home.startswith("/"):
        user = os.environ.get("USER") or account
        return {host: "${env:COMPUTERNAME}", user: "${env:USERNAME}", home: "${HOME}"}
    # The later wins. Containers and services often set no USER, or no HOME.
    known = {
        host.partition(".")[0]: "$(uname -n | cut -d. -f1)",
        host: "$(uname -n)",
        account: "$(id -un)",
        os.environ.get("HOSTNAME"): "$HOSTNAME",
        os.environ.get("LOGNAME"): "$LOGNAME",
        # Right both in the shell that sudo opened and in the one that ran sudo.
        os.environ.get("SUDO_USER"): "${SUDO_USER:-$USER}",
        os.environ.get("USER"): "$USER",
    }
    # /root names nobody, and after `sudo devcheck` it is not the shell's HOME.
    if os.environ.get("HOME") and home != "/root":
        known[home] = "$HOME"
    return {text: expansion for text, expansion in known.items() if text}


def _account_and_host() -> tuple[str, str, str]:
    if sys.platform == "win32":
        return os.environ.get("USERNAME", ""), "", os.environ.get("COMPUTERNAME", "")
    import pwd

    try:
        entry = pwd.getpwuid(os.getuid())
    except KeyError:
        # A container may run under a number that has no account.
        return "", "", os.uname().nodename
    return entry.pw_name, entry.pw_dir, os.uname().nodename


def _values(variables: Iterable[str]) -> list[str]:
    return [os.environ[name] for name in variables if os.environ.get(name)]


def _secrets() -> Iterable[str]:
    for name, value in os.environ.items():
        # HF_TOKEN_PATH and its like say where a secret is, and are none themselves.
        if SECRET_NAME.search(name) and not is_ordinary(value) and not _is_path(value):
            # A key of several lines may be printed in part.
            yield from (line for line in value.splitlines() if len(line) >= _SHORTEST_SECRET)


def _is_path(value: str) -> bool:
    return os.path.isabs(value) and os.path.exists(value)
