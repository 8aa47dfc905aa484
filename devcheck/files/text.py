"""Text files, whichever editor or shell saved them."""

import codecs
import gzip
import io
import os
import re
import zlib

from devcheck.files.paths import check_path
from devcheck.model.errors import BadInputError

FilePath = str | os.PathLike[str]

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_GZIP = b"\x1f\x8b"
_PACKED = {_GZIP: "gzip", b"PK\x03\x04": "zip", b"\xfd7zXZ": "xz", b"(\xb5/\xfd": "zstd"}
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")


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
    return decode_text(data)


def _gunzip(data: bytes, most_bytes: int, name: str) -> bytes:
    try:
        with gzip.open(io.BytesIO(data)) as archive:
            return archive.read(most_bytes)
    except EOFError:
        raise BadInputError(f"{name} is truncated: the gzip archive stops before its end") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise BadInputError(f"{name} is a corrupt gzip archive: {error}") from None


def decode_text(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32. Bytes that are not UTF-8 are read as Windows' own code page."""
    if wide := _wide_encoding(data):
        # An incremental decoder drops half a character at the end of a file that was cut short.
        text = codecs.getincrementaldecoder(wide)("replace").decode(data)
    else:
        text = _decode_narrow(data)
    text = text.lstrip("\ufeff")
    # A Windows program that writes CRLF to a text stream gets a second CR.
    return re.sub(r"\r\r?\n|\r", "\n", text) if "\r" in text else text


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows as a zero in every other byte.
    even, odd = data[0:400:2], data[1:400:2]
    if odd.count(0) > len(odd) / 2 > even.count(0):
        return "utf-16-le"
    if even.count(0) > len(even) / 2 > odd.count(0):
        return "utf-16-be"
    return None


def _decode_narrow(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return _STRAY_BYTES.sub(_from_code_page, data.decode(errors="surrogateescape"))


def _from_code_page(stray: re.Match[str]) -> str:
    return stray[0].encode(errors="surrogateescape").decode("cp1252", errors="replace")
