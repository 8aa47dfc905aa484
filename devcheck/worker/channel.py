"""Messages over a socket: a JSON object, then any number of raw byte strings."""

from __future__ import annotations

import contextlib
import functools
import json
import select
import socket
import struct
import time
from collections.abc import Sequence
from typing import Any

_HEADER = struct.Struct("!4sIQ")
_MAGIC = b"dvck"
_CHUNK = 1 << 16
_SOCKET_BUFFER = 4 << 20
_LONGEST_TEXT = 64 << 20

Message = dict[str, Any]


class ChannelClosedError(Exception):
    """The other end went away, or sent something that is not a message."""


def _encode(message: Message, blobs: Sequence[Any]) -> list[Any]:
    """In one piece, unless that would copy a very large blob."""
    sizes = [memoryview(blob).nbytes for blob in blobs]
    text = json.dumps([message, sizes]).encode()
    parts = [_HEADER.pack(_MAGIC, len(text), sum(sizes)), text, *blobs, _MAGIC]
    return parts if max(sizes, default=0) > _SOCKET_BUFFER else [b"".join(parts)]


@functools.cache
def _encoded_phase(phase: str) -> list[Any]:
    return _encode({"phase": phase}, ())


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._unread = bytearray()
        self._chunk = memoryview(bytearray(_CHUNK))
        # The system grants what it likes. The more it does, the less either end waits.
        with contextlib.suppress(OSError):
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER)
            # On Windows it is TCP, which would hold small messages back.
            if connection.family != getattr(socket, "AF_UNIX", None):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(
        self, message: Message, blobs: Sequence[Any] = (), timeout: float | None = None
    ) -> None:
        """Raises socket.timeout when the other end does not read."""
        self._write(_encode(message, blobs), timeout)

    def send_phase(self, phase: str) -> None:
        self._write(_encoded_phase(phase), None)

    def _write(self, parts: Sequence[Any], timeout: float | None) -> None:
        try:
            self._set_timeout(timeout)
            for part in parts:
                self.connection.sendall(part)
        except socket.timeout:
            raise
        except OSError as error:
            raise ChannelClosedError(str(error)) from error

    def receive(self, deadline: float | None = None) -> tuple[Message, list[bytearray]]:
        """Raises socket.timeout past the deadline, which is in `time.monotonic`'s terms."""
        magic, text_size, blob_size = _HEADER.unpack(self._read(_HEADER.size, deadline))
        try:
            if magic != _MAGIC or text_size > _LONGEST_TEXT:
                raise ValueError("no header")
            message, sizes = json.loads(self._read(text_size, deadline).decode())
            if sum(sizes) != blob_size:
                raise ValueError("sizes disagree")
            blobs = [self._read(size, deadline) for size in sizes]
            # Or whatever follows a message that was cut short would be taken for its values.
            if self._read(len(_MAGIC), deadline) != _MAGIC:
                raise ValueError("no end")
        except (ValueError, TypeError) as error:
            raise ChannelClosedError(f"garbled message: {error}") from error
        return message, blobs

    def has_message(self) -> bool:
        return bool(self._unread or select.select([self.connection], [], [], 0)[0])

    def _set_timeout(self, seconds: float | None) -> None:
        # It costs a system call, and a worker never changes it.
        if seconds != self.connection.gettimeout():
            self.connection.settimeout(seconds)

    def _read(self, size: int, deadline: float | None) -> bytearray:
        """Small messages are received many at a time, and large ones straight into their place."""
        if size <= _CHUNK:
            while len(self._unread) < size:
                self._unread += self._chunk[: self._receive_into(self._chunk, deadline)]
        data = self._unread[:size]
        del self._unread[:size]
        filled = len(data)
        if filled < size:
            start, data = data, bytearray(size)
            data[:filled] = start
            while filled < size:
                filled += self._receive_into(memoryview(data)[filled:], deadline)
        return data

    def _receive_into(self, room: memoryview, deadline: float | None) -> int:
        try:
            # Past the deadline there is still one look: it may be we who were held up.
            self._set_timeout(None if deadline is None else max(deadline - time.monotonic(), 0.01))
            received = self.connection.recv_into(room)
        except socket.timeout:
            raise
        except OSError as error:
            raise ChannelClosedError(str(error)) from error
        if not received:
            raise ChannelClosedError("end of file")
        return received
