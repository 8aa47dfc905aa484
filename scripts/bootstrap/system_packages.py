"""Install Debian or Ubuntu packages."""

import os
import shutil
import subprocess
from collections.abc import Sequence

from bootstrap.installer import run_installer
from bootstrap.messages import InstallError, say


def install_system_packages(names: Sequence[str]) -> None:
    if not shutil.which("apt-get"):
        say(f"there is no apt-get; the tests expect your system's own {', '.join(names)}")
        return
    missing = [name for name in names if not _installed(name) and not _only_a_snap(name)]
    if not missing:
        return
    say(f"installing {', '.join(missing)}")
    # One unreachable repository fails the update, and need not fail the install.
    _apt_get("update")
    if not _apt_get("install", "--no-install-recommends", *missing):
        raise InstallError(f"run as root, then try again: apt-get install {' '.join(missing)}")


def _installed(name: str) -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}\\n", name]
    return "installed" in subprocess.run(query, capture_output=True, text=True).stdout.split()


def _only_a_snap(name: str) -> bool:
    """Ubuntu's chromium cannot be installed in a container. The browser tests skip without it."""
    return name == "chromium" and os.path.exists("/etc/dpkg/origins/ubuntu")


def _apt_get(*arguments: str) -> bool:
    as_root = ["sudo"] if os.geteuid() != 0 else []
    if as_root and not shutil.which("sudo"):
        return False
    command = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qy", *arguments]
    return run_installer(command)
