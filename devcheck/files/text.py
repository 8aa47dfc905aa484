"""Text files, whichever editor or shell saved them."""

import codecs
import gzip
import io
import json
import os
import re
import zlib

from devcheck.files.paths import check_path
from devcheck.model.errors import BadInputError

FilePath = str | os.PathLike[str]

_GZIP = b"\x1f\x8b"
_PACKED = {_GZIP: "gzip", b"PK\x03\x04": "zip", b"\xfd7zXZ": "xz", b"(\xb5/\xfd": "zstd"}


def read_text(path: FilePath, *, limit_bytes: int, what: str) -> str:
    """The file's text, gunzipped, with plain newlines. `what` names it in errors: "report"."""
    check_path(f"the {what}'s path", path)
    name = f"the {what} {os.fspath(path)}"
    try:
        with open(path, "rb") as file:
            # A pipe or a device has no size to ask for.
            too_large = os.fstat(file.fileno()).st_size > limit_bytes
            data = b"" if too_large else file.read(limit_bytes + 1)
    except OSError as error:
        cause = "it is a folder" if os.path.isdir(path) else error.strerror or str(error)
        raise BadInputError(f"cannot read {name}: {cause}") from None
    if data.startswith(_GZIP) and len(data) <= limit_bytes:
        data = _gunzip(data, limit_bytes + 1, name)
    if too_large or len(data) > limit_bytes:
        raise BadInputError(f"{name} is larger than the limit of {limit_bytes / 2**20:g} MiB")
    for magic, packer in _PACKED.items():
        if data.startswith(magic):
            raise BadInputError(f"{name} is a {packer} archive: unpack it first")
    # Saving a file again can give it a second byte order mark.
    text = decoder_for(data).decode(data).lstrip("\ufeff")
    # A Windows program that writes CRLF to a text stream gets a second CR.
    return re.sub(r"\r\r?\n|\r", "\n", text) if "\r" in text else text


def decoder_for(head: bytes) -> codecs.IncrementalDecoder:
    """For UTF-8, UTF-16 or UTF-32. It holds back half a character where a file was cut short."""
    return codecs.getincrementaldecoder(json.detect_encoding(head))(errors="replace")


def _gunzip(data: bytes, most_bytes: int, name: str) -> bytes:
    try:
        with gzip.open(io.BytesIO(data)) as archive:
            return archive.read(most_bytes)
    except EOFError:
        raise BadInputError(f"{name} is truncated: the gzip archive stops before its end") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise BadInputError(f"{name} is a corrupt gzip archive: {error}") from None
