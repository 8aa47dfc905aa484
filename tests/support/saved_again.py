"""The ways in which people, editors and Windows save a text file."""

import codecs


def _crlf(text):
    return text.replace("\n", "\r\n")


WAYS = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: _crlf(text).encode(),
    "doubled-cr": lambda text: _crlf(_crlf(text)).encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "powershell": lambda text: codecs.BOM_UTF16_LE + _crlf(f"\n{text}\n").encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16-unmarked": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "two-boms": lambda text: f"\ufeff{text}".encode("utf-16"),
    "blank-lines": lambda text: f"\n\n{text}\n\n".replace("\n", "\n\n").encode(),
    "trailing-spaces": lambda text: text.replace("\n", "  \n").encode(),
    "no-last-newline": lambda text: text.rstrip().encode(),
}
