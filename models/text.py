"""Turns a user's file into text."""

from pathlib import Path

from charset_normalizer import from_bytes

from models.errors import ChinwagError

# What editors and spreadsheets save, most trusted first: on a short file, scores alone take UTF-8 for Windows-1252.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: Path) -> str:
    try:
        readings = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=float("inf"), enable_fallback=False)
    except OSError as error:
        raise ChinwagError(f"{path} cannot be read: {error.strerror}.") from error
    if not readings:
        raise ChinwagError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    text = str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding)))
    return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
