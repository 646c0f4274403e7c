"""Markdown to HTML, in the dialects of Jekyll, Hugo, Docusaurus, MkDocs, mdBook and MyST."""

import functools
import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

from models.text import read_text
from training.readers.documents import templates
from training.readers.documents.html import TooDeep
from training.readers.documents.roles import role_text

DEEPEST = 120  # of blocks within blocks; each level of a list counts twice
_DIRECTIVE = re.compile(r"\s*\{?(?P<name>[\w-]+)\}?\s*\[?(?P<argument>.*?)\]?\s*")
_OPTIONS = re.compile(r"\A(?:\s*:[\w-]+:(?: .*)?\n)+|\A---\n(?s:.*?)\n---\n")
_CODE_DIRECTIVES = {"code", "code-block", "code-cell", "sourcecode", "terminal", "math"}
_SILENT_DIRECTIVES = {
    "toctree",
    "tags",
    "include",
    "literalinclude",
    "image",
    "contents",
    "index",
    "meta",
    "raw",
    "mermaid",
}
_PANEL_DIRECTIVES = {"details", "dropdown", "collapse", "tab-item", "tab"}
_LABELLED_NOTES = {"note", "tip", "info", "warning", "caution", "danger", "important", "attention", "hint"}
_CODE_ROLES = {"code", "command", "file", "samp", "envvar"}
_HIGHLIGHT_MARK = re.compile(r"(?m)^[^\w\n]*highlight-(?:start|end|next-line)[^\w\n]*\n")
_TICK_NAMES = {":x:": "✗", ":heavy_check_mark:": "✓", ":white_check_mark:": "✓", ":material-check:": "✓"}
_ALERT = re.compile(r"(?m)^([ \t]*> ?)\[!(\w+)\][+-]?")
_TAB = re.compile(r"(?m)^([ \t]*)===\+? (\".+\")[ \t]*$")
_HEADING_ID = re.compile(r"\s*\\?\{:? ?#([\w.:-]+)[^{}]*\}\s*$")
_PLACEHOLDER_TAG = re.compile(r"<(?P<name>[\w-]+)[\w -]*>")
_HTML_TAGS = set(
    """a abbr b big br button center cite code dd del details div dl dt em font h1 h2 h3 h4 h5 h6 hr i img input ins kbd label li mark
    ol p pre q s samp script section small span strike strong style sub summary sup table tbody td th thead tr tt u ul var wbr""".split()
)


def to_html(path: Path) -> str:
    fields, source = templates.split_front_matter(read_text(path))
    source = templates.without_templates(source, fields)
    source = _TAB.sub(r"\1!!! tab \2", _ALERT.sub(lambda found: f"{found[1]}{found[2].title()}:", source))
    title = escape(fields.get("title") or fields.get("sidebar_label", ""))
    return f"<html><head><title>{title}</title></head><body>{render(source)}</body></html>"


def render(source: str) -> str:
    return str(_parser().render(source))


@functools.cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": DEEPEST}).enable(["table", "strikethrough"])
    for plugin in (admon_plugin, colon_fence_plugin, deflist_plugin, footnote_plugin, myst_role_plugin):
        parser.use(plugin)
    parser.core.ruler.after("block", "heading_ids", _give_headings_ids)
    parser.add_render_rule("text", _text)
    parser.add_render_rule("fence", _fence)
    parser.add_render_rule("colon_fence", _fence)
    parser.add_render_rule("myst_role", _role)
    parser.add_render_rule("html_inline", _inline_html)
    parser.add_render_rule("softbreak", _soft_break)
    parser.add_render_rule("admonition_title_open", _admonition_title)
    return parser


def _give_headings_ids(state: StateCore) -> None:
    """The author's own, or else the one that site generators make of the heading."""
    seen: Counter[str] = Counter()
    for token, inline in zip(state.tokens, state.tokens[1:], strict=False):
        if token.level >= DEEPEST - 1:  # the parser drops what lies deeper
            raise TooDeep
        if token.type != "heading_open" or "<a name=" in inline.content:
            continue
        if own := _HEADING_ID.search(inline.content):
            inline.content = inline.content[: own.start()]
        words = re.sub(r"\]\([^)]*\)|<[^>]*>", "", inline.content).strip().lower()
        slug = own[1] if own else re.sub(r"[^\w -]", "", words).replace(" ", "-")
        token.attrSet("id", f"{slug}-{seen[slug]}" if seen[slug] else slug)
        seen[slug] += 1


def _fence(renderer: RendererHTML, tokens: Sequence[Token], index: int, *_: Any) -> str:
    token = tokens[index]
    is_directive = token.type == "colon_fence" or token.info.startswith("{") or token.info.startswith("admonish")
    directive = _DIRECTIVE.fullmatch(token.info) if is_directive else None
    if not directive:
        return render(token.content) if token.type == "colon_fence" else _code(token)
    name, argument = directive["name"].lower(), directive["argument"]
    body = _OPTIONS.sub("", textwrap.dedent(token.content))
    if name in _SILENT_DIRECTIVES:
        return ""
    if name in _CODE_DIRECTIVES:
        command = re.search(r"(?m)^\s*:input: (.+)", token.content)
        return f"<pre>{escape(command[1]) if command else ''}\n{escape(body)}</pre>"
    label = "" if name in ("figure", "grid", "list-table") else _parser().renderInline(argument)
    if name in _PANEL_DIRECTIVES:
        return f"<details><summary>{label}</summary>{render(body)}</details>"
    if name == "rubric":
        return f"<p><b>{label}</b></p>{render(body)}"
    label = label or (f"{name.title()}:" if name in _LABELLED_NOTES else "")
    return f'<div class="{"note" if label else ""}"><p>{label}</p>{render(body)}</div>'


def _code(fence: Token) -> str:
    """Its title names the file that it belongs in."""
    title = re.search(r'\btitle="([^"]+)"', fence.info)
    code = f"<pre>{escape(_HIGHLIGHT_MARK.sub('', fence.content))}</pre>"
    return f"<p>{escape(title[1])}:</p>{code}" if title else code


def _text(renderer: RendererHTML, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Looser parsers than this one read `** Save **` as bold."""
    text = re.sub(r"\*\*([^*]{1,200})\*\*", r"\1", tokens[index].content)
    return escape(_TICK_NAMES.get(text.strip(), text))


def _role(renderer: RendererHTML, tokens: Sequence[Token], index: int, *_: Any) -> str:
    name, text = tokens[index].meta["name"], tokens[index].content
    return f"<code>{escape(text)}</code>" if name in _CODE_ROLES else escape(role_text(name, text))


def _inline_html(renderer: RendererHTML, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Authors write <your name> for a placeholder, and mean it to be read."""
    tag = tokens[index].content
    found = _PLACEHOLDER_TAG.fullmatch(tag)
    is_closed = found and any(token.content == f"</{found['name']}>" for token in tokens[index : index + 50])
    return escape(tag) if found and found["name"].lower() not in _HTML_TAGS and not is_closed else tag


def _soft_break(renderer: RendererHTML, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """A question on a line of its own stays apart from the lines around it."""

    def line(step: int) -> str:
        texts, at = [], index + step
        while 0 <= at < len(tokens) and not tokens[at].type.endswith("break"):
            texts.append(tokens[at].content)
            at += step
        return "".join(texts[::step]).strip()

    before, after = line(-1), line(1)
    is_whole = [bool(re.fullmatch(r"[¿A-Z][^.?!]*\?", text)) for text in (before, after)]
    return "<br>" if is_whole[0] or (is_whole[1] and before.endswith((".", "!"))) or re.match(r"[QA]: ", after) else " "


def _admonition_title(renderer: RendererHTML, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """The title of a tab or of a collapsed note heads its text."""
    is_panel = tokens[index].markup.startswith("?") or tokens[index - 1].meta.get("tag") == "tab"
    tokens[index + 2].tag = "summary" if is_panel else "p"
    return "<summary>" if is_panel else "<p>"
