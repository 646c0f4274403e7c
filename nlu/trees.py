"""Parse trees: brackets, and drawings for the terminal and as SVG."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

_ESCAPES = {"(": "-LRB-", ")": "-RRB-"}


@dataclass(frozen=True)
class Tree:
    label: str
    children: tuple["Tree | str", ...]

    def __str__(self) -> str:
        parts = (c.translate(str.maketrans(_ESCAPES)) if isinstance(c, str) else str(c) for c in self.children)
        return f"({' '.join([self.label, *parts])})"

    def leaves(self) -> list[str]:
        return [leaf for child in self.children for leaf in ([child] if isinstance(child, str) else child.leaves())]

    def spans(self, start: int = 0) -> Iterator[tuple["Tree", int, int]]:
        """Every subtree with its range of leaves, parents first."""
        yield self, start, start + len(self.leaves())
        for child in self.children:
            if isinstance(child, Tree):
                yield from child.spans(start)
            start += len(child.leaves()) if isinstance(child, Tree) else 1

    def draw(self) -> str:
        if all(isinstance(child, str) for child in self.children):
            return f"{self.label} ─ {' '.join(self.leaves()) or '∅'}"
        lines = [self.label]
        for index, child in enumerate(self.children):
            first, *rest = (child if isinstance(child, str) else child.draw()).split("\n")
            last = index == len(self.children) - 1
            lines += [("└─ " if last else "├─ ") + first, *(("   " if last else "│  ") + line for line in rest)]
        return "\n".join(lines)

    def svg(self) -> str:
        shapes: list[str] = []
        right, bottom = 0.0, 0

        def place(node: "Tree | str", y: int) -> float:
            nonlocal right, bottom
            text, children = (node, ()) if isinstance(node, str) else (node.label, node.children)
            left, bottom = right, max(bottom, y)
            below = [place(child, y + 44) for child in children]
            right = max(right, left + 9 * len(text) + 20)
            x = (below[0] + below[-1]) / 2 if below else (left + right) / 2
            shapes.extend(f'<path d="M{x} {y + 6}L{to} {y + 29}" stroke="#888"/>' for to in below)
            style = 'font-style="italic"' if isinstance(node, str) else 'font-weight="600"'
            shapes.append(f'<text x="{x}" y="{y}" {style}>{escape(text)}</text>')
            return x

        place(self, 20)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="Parse tree" width="{right}" '
            f'height="{bottom + 12}" viewBox="0 0 {right} {bottom + 12}" font-family="sans-serif" font-size="14" '
            f'text-anchor="middle" fill="currentColor">{"".join(shapes)}</svg>'
        )


def read_trees(text: str) -> Iterator[Tree]:
    """Trees in Penn Treebank brackets. A missing label is the empty string."""
    stack: list[tuple[str, list[Tree | str]]] = []
    for label, close, word in re.findall(r"\(([^\s()]*)|(\))|([^\s()]+)", text):
        if close:
            name, children = stack.pop()
            if stack:
                stack[-1][1].append(Tree(name, tuple(children)))
            else:
                yield Tree(name, tuple(children))
        elif not word:
            stack.append((label, []))
        elif stack:
            stack[-1][1].append(word)
