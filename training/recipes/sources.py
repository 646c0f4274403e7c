"""The public data sets, fetched by pinned address and checksum or read from a folder."""

import csv
import fnmatch
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pooch

from models.errors import ChinwagError

MANIFEST = Path(__file__).with_name("sources.tsv")


class Sources:
    def __init__(self, folder: Path, manifest: Path = MANIFEST) -> None:
        self.folder = folder
        with manifest.open(encoding="utf-8", newline="") as file:
            self._rows = {row["path"]: row for row in csv.DictReader(file, delimiter="\t")}

    def path(self, name: str) -> Path:
        path = self.folder / name
        if not path.exists() and name not in self._rows:
            raise ChinwagError(f"{name} is derived from its upstream and cannot be downloaded. Put it at {path}.")
        if not path.exists():
            self._download(self._rows[name], path)
        return path

    def paths(self, pattern: str) -> list[Path]:
        return [self.path(name) for name in sorted(fnmatch.filter(self._rows, pattern))]

    def lines(self, name: str) -> list[str]:
        return self.path(name).read_text("utf-8").removesuffix("\n").split("\n")

    def json(self, name: str) -> Any:
        return json.loads(self.path(name).read_bytes())

    def json_lines(self, name: str) -> list[Any]:
        return [json.loads(line) for line in self.lines(name)]

    def table(self, name: str) -> Iterator[dict[str, str]]:
        with self.path(name).open(encoding="utf-8", newline="") as file:
            yield from csv.DictReader(file)

    def _download(self, row: dict[str, str], path: Path) -> None:
        """`keep` is empty, "first N" or "spread N" lines, or "member NAME" of a zip file."""
        rule, _, argument = row["keep"].partition(" ")
        try:
            fetched = pooch.retrieve(
                row["url"],
                f"sha256:{row['sha256']}",
                path=self.folder / ".downloads",
                processor=pooch.Unzip([argument]) if rule == "member" else None,
                progressbar=True,
            )
        except (OSError, ValueError) as error:
            raise ChinwagError(f"Cannot fetch {row['url']}: {error} Put the file at {path} instead.") from error
        content = Path(fetched[0] if rule == "member" else fetched).read_bytes()
        if rule in ("first", "spread"):
            lines, count = content.removesuffix(b"\n").split(b"\n"), int(argument)
            kept = lines[:count] if rule == "first" else [lines[i * len(lines) // count] for i in range(count)]
            content = b"\n".join(kept) + b"\n"
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(path.name + ".partial")
        partial.write_bytes(content)
        partial.replace(path)
