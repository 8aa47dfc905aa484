"""What a test needs of its system. Use one as a decorator or a mark, or pass it to `require`."""

import ctypes
import os
import sys
import tempfile
from pathlib import Path

import pytest

WINDOWS = sys.platform == "win32"
LINUX = sys.platform == "linux"
WINE = WINDOWS and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")

# How devcheck names the end of a process that called abort(), and one that read address 0.
ABORTED, SEGFAULTED = ("FAIL_FAST", "ACCESS_VIOLATION") if WINDOWS else ("SIGABRT", "SIGSEGV")
HOME = "USERPROFILE" if WINDOWS else "HOME"
# For a scan whose device does not matter: PoCL starts in a third of the time that torch takes.
ANY_DEVICE = "opencl" if LINUX else "cpu"
PROGRAMS = "Scripts" if WINDOWS else "bin"


def _makes_links():
    with tempfile.TemporaryDirectory() as folder:
        try:
            os.symlink(folder, Path(folder, "link"))
        except OSError:
            return False
        return Path(folder, "link").is_symlink()


def posix_only(what):
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {what}")


def linux_only(what):
    return pytest.mark.skipif(not LINUX, reason=f"needs Linux's {what}")


def not_under_wine(why):
    """For a limit of Wine's own. The test runs on Windows."""
    return pytest.mark.skipif(WINE, reason=f"a limit of Wine: {why}")


windows_only = pytest.mark.skipif(not WINDOWS, reason="needs Windows; see scripts/on-windows")
needs_sh = posix_only("sh")
needs_fork = posix_only("fork")
needs_signals = posix_only("POSIX signals")
needs_proc = linux_only("/proc")
needs_elf = linux_only("compiler and dynamic linker")
needs_software_drivers = linux_only("packages of llvmpipe and PoCL")
needs_vulkan = pytest.mark.skipif(
    not (LINUX or WINE), reason="needs llvmpipe, from Linux's packages"
)
needs_links = pytest.mark.skipif(
    WINDOWS and not _makes_links(), reason="this account, or Wine, makes no symbolic links"
)


def require(*marks):
    """For a fixture or a helper, on which a mark has no effect."""
    for mark in marks:
        if mark.args[0]:
            pytest.skip(mark.kwargs["reason"])


def python_of(prefix):
    return Path(prefix, PROGRAMS, "python.exe" if WINDOWS else "python")


def site_packages(prefix):
    return next(Path(prefix).glob("Lib/site-packages" if WINDOWS else "lib/*/site-packages"))
