"""What was learned, as a page."""

import random
from html import escape
from typing import Any

import numpy as np
from scipy.cluster import hierarchy
from sklearn.manifold import TSNE

from training.induction.categories import dense, grouped
from training.induction.pipeline import Learned
from training.induction.ull import Parse
from training.page import page

MOST_CATEGORIES, MOST_LINKAGES = 80, 15
_LETTER = 8.5  # pixels, at the size that words are drawn


def learned_page(learned: Learned, parses: list[Parse], suggestions: str, headline: str) -> str:
    space, category = learned.space, learned.grammar.categories
    groups = grouped(range(len(space.words)), map(category.get, space.words))[:MOST_CATEGORIES]
    members = [[space.words[row] for row in group] for group in groups]
    split = sorted({word for word in space.words if word.endswith("@b")})
    shown = [parse for parse in dict.fromkeys(parses) if 2 < len(parse.words) <= 14]
    sections = {
        "Slot choices and synonyms": (
            f"<p>Paste what is useful into a skill's file, and give it a name and a question.<pre>{escape(suggestions)}</pre>"
            if suggestions
            else "<p>No three words stand in for one another yet. More text will bring some."
        ),
        "Words with two senses": f"<p>{escape(', '.join(word[:-2] for word in split)) or 'None.'}",
        "The commonest categories, near those that link alike": _plot(dense(space.centres(groups)), members),
        "The category tree": _tree(space.tree(groups), members, [category[words[0]] for words in members]),
        "Linkages": "".join(map(_arcs, random.Random(0).sample(shown, min(len(shown), MOST_LINKAGES)))),
    }
    body = "".join(f"<h2>{title}</h2>{content}" for title, content in sections.items())
    return page("Learned language", f"<p>{escape(headline)}</p>{body}")


def _svg(width: float, height: float, label: str, shapes: list[str]) -> str:
    size = f'width="{width:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
    return f'<svg {size} role="img" aria-label="{escape(label)}" font-size="14">{"".join(shapes)}</svg>'


def _line(path: str) -> str:
    return f'<path d="{path}" fill="none" stroke="#0f6b62"/>'


def _plot(centres: Any, members: list[list[str]]) -> str:
    if len(members) < 3 or centres.shape[1] < 2:
        return "<p>There are too few to plot."
    points = TSNE(perplexity=min(12, len(members) / 3), method="exact", random_state=0).fit_transform(centres)
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0).clip(1e-9) * (760, 520) + 15
    shapes, labelled = [], np.full((1, 2), -99)
    for (x, y), words in zip(points, members, strict=True):
        title = f"<title>{escape(' '.join(words[:40]))}</title>"
        radius = 3 + np.log(len(words))
        shapes.append(
            f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{radius:.1f}" fill="#0f6b62" opacity=".5">{title}</circle>'
        )
        if not (np.abs(labelled - (x, y)) < (125, 16)).all(axis=1).any():
            labelled = np.vstack([labelled, (x, y)])
            shapes.append(f'<text x="{x + 9:.0f}" y="{y + 5:.0f}">{escape(", ".join(words[:2])[:16])}</text>')
    return _svg(900, 550, "Categories in two dimensions", shapes)


def _tree(linkage: Any, members: list[list[str]], names: list[str]) -> str:
    if not len(linkage):
        return "<p>There is only one category."
    drawn = hierarchy.dendrogram(linkage, no_plot=True)  # leaves stand at 5, 15, 25 and so on
    shapes = [
        _line(
            "M" + " L".join(f"{250 - 240 * min(1, depth):.0f} {2 * place:.0f}" for place, depth in zip(*u, strict=True))
        )
        for u in zip(drawn["icoord"], drawn["dcoord"], strict=True)
    ]
    for row, leaf in enumerate(drawn["leaves"]):
        words = " ".join(members[leaf][:10])[:70]
        shapes.append(
            f'<text x="258" y="{20 * row + 15}"><tspan font-weight="bold">{names[leaf]}</tspan> {escape(words)}</text>'
        )
    return _svg(900, 20 * len(members) + 5, "The category tree", shapes)


def _arcs(parse: Parse) -> str:
    widths = np.array([_LETTER * len(word) + 18 for word in parse.words])
    middles, links = widths.cumsum() - widths / 2, [(i - 1, j - 1) for i, j in parse.links if i]
    base = 12 + 12 * max((j - i for i, j in links), default=1)
    shapes = [
        _line(
            f"M{middles[i] + 2:.0f} {base} A{(middles[j] - middles[i]) / 2 - 2:.0f} {12 * (j - i)} 0 0 1 {middles[j] - 2:.0f} {base}"
        )
        for i, j in sorted(links)
    ]
    shapes += [
        f'<text x="{x:.0f}" y="{base + 16}" text-anchor="middle">{escape(word)}</text>'
        for x, word in zip(middles, parse.words, strict=True)
    ]
    return _svg(widths.sum(), base + 26, " ".join(parse.words), shapes)
