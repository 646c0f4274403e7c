"""Turns a user's file into text."""

from pathlib import Path

from charset_normalizer import from_bytes

from models.errors import ChinwagError

# What editors and spreadsheets save. A longer list makes short Western files misread as Baltic or Czech.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]


def read_text(path: Path) -> str:
    try:
        found = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1.0, enable_fallback=False).best()
    except OSError as error:
        raise ChinwagError(f"{path} cannot be read: {error.strerror}.") from error
    if found is None:
        raise ChinwagError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(found).replace("\r\n", "\n").replace("\r", "\n")
