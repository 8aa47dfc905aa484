"""Real pip with no network: small wheels, an index on loopback, and this Python's own packages."""

import contextlib
import functools
import http.server
import os
import threading
import zipfile
from pathlib import Path

import pytest

from tests.support.platforms import needs_links, require, site_packages

# pip reads 0 as "--no-build-isolation".
VARIABLES = {
    "PIP_CONFIG_FILE": os.devnull,
    "PIP_NO_INDEX": "1",
    "PIP_NO_BUILD_ISOLATION": "0",
    "PIP_FIND_LINKS": None,
    "PIP_INDEX_URL": None,
    "PIP_EXTRA_INDEX_URL": None,
    "PIP_CONSTRAINT": None,
    "NO_PROXY": "127.0.0.1",
}
OUR_PACKAGES = Path(pytest.__file__).parents[1]


def lend_packages(prefix):
    """Give an environment all that this one holds, but for devcheck and torch."""
    require(needs_links)
    target = site_packages(prefix)
    for path in OUR_PACKAGES.iterdir():
        withheld = "devcheck" in path.name or "torch" in path.name or path.suffix == ".pth"
        if not withheld and not (target / path.name).exists():
            (target / path.name).symlink_to(path)


def write_wheel(folder, name, version, files=None):
    info = f"{name}-{version}.dist-info"
    contents = {
        **(files or {f"{name}.py": f"version = {version!r}"}),
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    contents[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in contents)
    folder.mkdir(parents=True, exist_ok=True)
    wheel = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, text in contents.items():
            archive.writestr(path, text)
    return wheel


class _QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serve(folder):
    """Listings of folders are all that a package index needs."""
    handler = functools.partial(_QuietHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
