"""A table of the author's texts and their translations."""

from pathlib import Path

from babel import localedata

from bot.content.skills import PLACEHOLDER
from models.errors import ChinwagError
from training.readers.tables import read_table

COLUMNS = {"original": ("source", "text"), "translation": ("target",)}


def read_translations(path: Path) -> dict[str, str]:
    """A row with no translation yet is left out."""
    if len(path.stem) != 2 or not localedata.exists(path.stem) or not path.stem.islower():
        raise ChinwagError(f"{path}: name the file after its language's two-letter code, as in fr{path.suffix}.")
    found, problems = {}, []
    for place, row in read_table(path, COLUMNS):
        original, translation = (text.removeprefix("'") if text[1:2] in "=+-@" else text for text in row.values())
        if translation and set(PLACEHOLDER.findall(original)) != set(PLACEHOLDER.findall(translation)):
            problems.append(f"{place}: the translation must have the same {{names}} in braces as the original.")
        elif translation:
            found[original] = translation
    if problems:
        raise ChinwagError("\n".join(problems))
    return found
