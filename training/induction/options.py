"""Every stage's options. The command line makes its flags from these, so this module imports nothing heavy."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

from models.errors import ChinwagError


def _option(default: Any, about: str, low: float | None = None, high: float | None = None, tries: Any = ()) -> Any:
    """`tries` are the values that the search may give it."""
    return field(default=default, metadata={"help": about, "min": low, "max": high, "tries": tries})


@dataclass(frozen=True)
class Options:
    strip_markup: bool = _option(True, "Cleaning: remove HTML and Markdown marks.")
    lower_case: bool = _option(True, "Cleaning: take Mom and mom for one word.")
    symbols: Literal["drop", "keep"] = _option("drop", "Cleaning: emoji and other special characters.")
    punctuation: Literal["split", "drop", "keep"] = _option("split", "Cleaning: make it words, drop it, or leave it.")
    mask_values: bool = _option(True, "Cleaning: take all numbers for one word; so too emails and web addresses.")
    split_lines: bool = _option(True, "Cleaning: split a line of running text into its sentences.")

    sense_overlap: float = _option(0.4, "Senses: split a word whose two uses are less alike than this; 0 is off.", 0, 1)
    sense_count: int = _option(3, "Senses: the fewest different uses of each sense.", 2)

    window: int = _option(6, "Parsing: count pairs of words up to this far apart.", 1, 30, (2, 4, 6))
    information: float = _option(0.3, "Parsing: the weight of mutual information.", 0, None, (0.15, 0.3, 0.45))
    distance: float = _option(1.0, "Parsing: the cost of doubling a link's length.", 0)
    leaning: float = _option(4.0, "Parsing: how firmly words like 'the' attach to the right.", 0, None, (3.5, 4.0, 4.5))
    hybrid: bool = _option(True, "Parsing: with --extend, start each tree from the earlier grammar's links.")

    space: Literal["words", "connectors", "disjuncts"] = _option(
        "connectors", "Categories: what a word's vector counts.", tries=("words", "connectors", "disjuncts")
    )
    dimensions: int = _option(40, "Categories: reduce vectors to this many by SVD; 0 is off.", 0, 1000, (0, 20, 40))
    clustering: Literal["kmeans", "identical"] = _option(
        "kmeans", "Categories: k-means, or identical lexical entries.", tries=("kmeans", "identical")
    )
    categories: int = _option(0, "Categories: how many; 0 goes by the vocabulary.", 0, 5000, (0, 15, 30, 60, 120))
    merge_categories: float = _option(0.95, "Categories: merge those with this cosine.", 0, 1, (0.7, 0.85, 0.95, 1))

    rule_count: int = _option(1, "Rules: drop those seen fewer times than this.", 1, None, (1, 2, 3))
    merge_rules: float = _option(0.9, "Rules: merge categories that share this much.", 0, 1, (0.5, 0.7, 0.9, 1))
    recombine: int = _option(0, "Rules: pair a category's N commonest left and right halves.", 0, 50, (0, 3, 8))

    seed: int = _option(0, "The same seed gives the same grammar.", 0, 2**32 - 1)

    def __post_init__(self) -> None:
        for option in fields(self):
            value, low, high = getattr(self, option.name), option.metadata["min"], option.metadata["max"]
            if low is not None and not low <= value <= (high or 1e6):
                raise ChinwagError(f"--{option.name.replace('_', '-')} is {value}; use {low} to {high or 10**6}.")
