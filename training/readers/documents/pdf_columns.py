"""Pages of columns that the layout analysis has read straight across, as it does folded leaflets and reference cards."""

import itertools

import numpy as np
from liteparse.types import ParsedPage, TextItem

_NARROWEST_GUTTER = 6  # points
_FEWEST_LINES = 5  # in a column
_MOST_COLUMNS = 4
_SHARED_BASELINES = 0.7  # with more of its lines level with the next column's, it is a table's column


def gutters(page: ParsedPage) -> list[float]:
    """Where to cut the page, as shares of its width. None if its blocks already keep to their columns."""
    items = [item for item in page.text_items if item.text.strip()]
    if len(items) < 2 * _FEWEST_LINES:
        return []
    is_inked = np.zeros(int(page.width) + 1, bool)
    for item in items:
        is_inked[max(int(item.x), 0) : max(int(item.x + item.width) + 1, 0)] = True
    inked = np.flatnonzero(is_inked).tolist()
    gaps = [(left, right) for left, right in itertools.pairwise(inked) if right - left > _NARROWEST_GUTTER]
    for count in range(_MOST_COLUMNS, 1, -1):
        even = (page.width * place / count for place in range(1, count))
        slack = page.width / 25
        cuts = [(left + right) / 2 for x in even for left, right in gaps if left - slack < x < right + slack]
        if len(cuts) == count - 1 and _are_independent(items, cuts) and _is_read_across(page, cuts):
            return [cut / page.width for cut in cuts]
    return []


def _are_independent(items: list[TextItem], cuts: list[float]) -> bool:
    baselines: list[set[int]] = [set() for _ in range(len(cuts) + 1)]
    for item in items:
        baselines[int(np.searchsorted(cuts, item.x))].add(round(4 * (item.y + item.height)))  # in quarter points

    def level_share(own: set[int], other: set[int]) -> float:
        return sum(not other.isdisjoint((y - 1, y, y + 1)) for y in own) / len(own)

    return all(len(own) >= _FEWEST_LINES for own in baselines) and all(
        max(level_share(left, right), level_share(right, left)) < _SHARED_BASELINES
        for left, right in itertools.pairwise(baselines)
    )


def _is_read_across(page: ParsedPage, cuts: list[float]) -> bool:
    order = (page.text_items[at].x for block in page.blocks or () for at in block.text_item_indices)
    columns = np.searchsorted(cuts, list(order))
    return bool((np.diff(columns) < 0).sum() > 1)
