"""What Word, PowerPoint and Excel files have in common: each is a zip archive."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from models.errors import ChinwagError

MOST_UNPACKED_BYTES = 500_000_000


@contextmanager
def opening(path: Path, kind: str) -> Iterator[zipfile.ZipFile]:
    """Words whatever goes wrong inside the block as a fault of the file."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise ChinwagError(f"{path} unpacks to more than {MOST_UNPACKED_BYTES // 1_000_000} MB. Split it.")
            yield archive
    except ChinwagError:
        raise
    except Exception as error:  # zipfile, the XML parser and each format's library raise their own
        raise ChinwagError(
            f"{path} cannot be opened as {kind}. Save it again as {path.suffix.lower()}, without a password."
        ) from error
