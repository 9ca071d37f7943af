"""A file's UTF-8 bytes as text that is decoded as it is read. Decoded whole, it can take four times the room."""

import io
from typing import TextIO

from calibration.support.progress import tell


class _Watched(io.BytesIO):
    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._size = max(len(data), 1)

    def read1(self, size: int | None = -1, /) -> bytes:
        data = super().read1(size)
        tell("Reading the file", self.tell() / self._size)
        return data


def text_stream(data: bytes) -> TextIO:
    return io.TextIOWrapper(_Watched(data), "utf-8-sig", errors="replace", newline="")
