"""Takes out what site generators add to Markdown and no Markdown parser knows: template tags and JSX."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from html import escape

_FRONT_MATTER = re.compile(
    r"\A\s*(?:---(?:ya?ml|json|toml)?[ \t]*\n(?P<yaml>(?:[ \t]*(?:#.*)?\n)*+[ \t]*(?:[\"']?[\w.-]+[\"']?[ \t]*[:=]|\{)(?s:.*?)\n|)(?:---|\.\.\.)"
    r"|\+\+\+[ \t]*\n(?P<toml>(?s:.*?))\+\+\+"
    r"|(?P<json>\{\s*\"(?s:.*?)\n\}|\{\".*\})"
    r"|(?P<meta>(?i:title): .+(?:\n[\w-]+: .*)+)\n)[ \t]*(?:\n|\Z)"
)
_FIELD = re.compile(r"(?m)^(?:\{?\s{0,4}\"|)([\w-]+)\"?[ \t]*[:=][ \t]*(?:[>|][+-]?\s+)?(.+?),?[ \t]*$")
_MYST_TARGET_OR_COMMENT = re.compile(r"(?m)^\([\w:./-]+\)=[ \t]*$|^% .*$")
_API_REFERENCE = re.compile(r"(?m)^::: \w+(?:\.\w+)+[ \t]*(?:\n[ \t]+\S.*)*")  # mkdocstrings fills it in from code
_FENCE = re.compile(r"[ \t]*(?:(?:[-*+]|\d+[.)]) +)?(?P<fence>`{3,}|~{3,})(?P<info>[^`]*)")
_OPENS_A_BLOCK = re.compile(r"[\s!?=<{:*+>[-]|\d+[.)] ")  # what is indented below it is text
_HOLDS_TEXT = re.compile(r" ?(?:\{(?!code|terminal|sourcecode)|admonish)")
_INLINE_CODE = re.compile(
    r"(?s)(?<!`)(?P<ticks>`{1,2})(?!`)[^\n]{1,500}?(?P=ticks)|\{%-? ?raw ?-?%\}(?P<raw>.*?)(?:\{%-? ?endraw ?-?%\}|\Z)"
)
_RAW_MARK = re.compile(r"\{%-? ?(?:end)?raw ?-?%\}")
_HIGHLIGHT = re.compile(r"(?m)^([ \t]*)(?:\{%-?|\{\{<) ?(?:end|/)?highlight\b.{0,80}?(?:-?%\}|>\}\})")
_COMMENT = re.compile(
    r"(?s)\{\{[<%] ?comment ?[>%]\}\}.*?(?:\{\{[<%] ?/comment ?[>%]\}\}|\Z)|\{%-? ?comment ?-?%\}.*?(?:\{%-? ?endcomment ?-?%\}|\Z)|\{/\*.*?(?:\*/\}|\Z)|\{# .{0,500}? #\}"
)
_TAG = re.compile(r"(?s)(?:\{%-?|\{\{[<%])\s*(?P<name>/?[\w./-]+)(?P<arguments>.{0,1000}?)(?:-?%\}\}?|>\}\})")
_OUTPUT = re.compile(r"\{\{(?P<expression>[^{}\n]{1,200})\}\}")
_ATTRIBUTES = re.compile(
    r"\{:[^{}\n]{0,200}\}|(?<=[)*`\]])\{ ?[.#][^{}\n]{0,200}\}|(?m:^\{ ?[.#][^{}\n]{0,200}\}$)|(?m:^\[TOC\]$)"
)
_MODULE_LINE = re.compile(
    r"(?m)^import (?:(?:[\w*\s,]{0,80}|[\w, ]{0,80}\{[^{}]{0,500}\} )from )?['\"].+['\"];?[ \t]*$"
    r"|^export (?:const|default|function|let) .*(?:\n.+)*"
)
_JSX_ATTRIBUTES = r"(?:[^<>{}\"]|\"[^\"]{0,500}\"|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}){0,600}+"
_COMPONENT = re.compile(rf"<(?P<closing>/?)(?P<name>[A-Z][a-z][\w.]*)(?P<attributes>{_JSX_ATTRIBUTES})>")
_LABEL = re.compile(r"\b(?:title|label|summary|question|header)=[\"']([^\"\n]{1,200}?)[\"'](?=\s|/|$)")
_SILENT_TAGS = re.compile(r"include|image|figure|img|assign|capture|if|els|unless|for|case|when|render|youtube|video")
_PLACEHOLDER = "\ue000{}\ue001"


def split_front_matter(source: str) -> tuple[dict[str, str], str]:
    """Its simple fields, and the rest. YAML that would not parse is still front matter, so no parser reads it."""
    found = _FRONT_MATTER.match(source)
    if not found:
        return {}, source
    written = next(filter(None, found.groups()), "").replace('", "', '"\n"').removesuffix("}")
    fields = {name.lower(): value.strip("\"'") for name, value in reversed(_FIELD.findall(written))}
    return fields, source[found.end() :]


def without_templates(source: str, fields: Mapping[str, str]) -> str:
    """Code is set aside first, since tags in it are its subject."""
    code: list[str] = []

    def set_aside(text: str) -> str:
        code.append(text)
        return _PLACEHOLDER.format(len(code) - 1)

    lines = []
    for line, is_code in _lines(_HIGHLIGHT.sub(r"\1```", source.replace("\ue000", ""))):
        bare = line.lstrip()  # the indent stays, so that code is unindented with the text around it
        lines.append(line.removesuffix(bare) + set_aside(_RAW_MARK.sub("", bare)) if is_code else line)
    text = _INLINE_CODE.sub(
        lambda found: set_aside(found[0]) if found["ticks"] else _raw(found, set_aside), "\n".join(lines)
    )
    text = _MODULE_LINE.sub("", _COMMENT.sub("", _MYST_TARGET_OR_COMMENT.sub("", text)))
    text = _OUTPUT.sub(lambda found: _output(found, fields), _without_tags(_API_REFERENCE.sub("", text)))
    text = _without_components(_ATTRIBUTES.sub("", text))
    return re.sub("\ue000(\\d+)\ue001", lambda found: code[int(found[1])], text)


def _raw(found: re.Match[str], set_aside: Callable[[str], str]) -> str:
    return re.sub(r"\{[{%]", lambda opening: set_aside(opening[0]), found["raw"])


def _lines(source: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is code. The fence of a directive holds text, and perhaps more fences."""
    opened: list[tuple[str, bool]] = []
    margin, may_be_code = "", False  # the last line that was not indented, and whether an indented one now is code
    for line in source.split("\n"):
        found, was_code = _FENCE.fullmatch(line), bool(opened) and opened[-1][1]
        is_indented = line.startswith(("    ", "\t"))
        if not line.strip():
            may_be_code = margin.endswith((":", ".")) and not _OPENS_A_BLOCK.match(margin) and not opened
        elif not is_indented:
            margin, may_be_code = line.rstrip(), False
        if found and opened and found["fence"].startswith(opened[-1][0]) and not found["info"].strip():
            opened.pop()
        elif found and not was_code:
            opened.append((found["fence"], not _HOLDS_TEXT.match(found["info"])))
        yield line, was_code or bool(found) or (may_be_code and is_indented and bool(line.strip()))


def _panel(found: re.Match[str], label: str | None) -> str:
    """Opens a part with that label, or closes it, at the indent of the tag."""
    line = found.string[max(found.start() - 200, 0) : found.start()].rpartition("\n")[2]
    indent = line if line.isspace() else ""
    tag = "</details>" if label is None else f"<details><summary>{escape(label)}</summary>"
    return f"\n\n{indent}{tag}\n\n{indent}"


def _without_tags(text: str) -> str:
    closed = {name.lstrip("/").removeprefix("end") for name, _ in _TAG.findall(text) if name.startswith(("/", "end"))}
    labelled: Counter[str] = Counter()

    def replaced(found: re.Match[str]) -> str:
        name, arguments = found["name"], found["arguments"].strip()
        if name.startswith(("/", "end")) and labelled[name := name.lstrip("/").removeprefix("end")]:
            labelled[name] -= 1
            return _panel(found, None)
        label = _LABEL.search(arguments) or (re.fullmatch(r'(?:name=)?"([^"]+)"', arguments) if name == "tab" else None)
        if not label or _SILENT_TAGS.match(name):
            return _tag(found)
        if name in closed and not arguments.endswith("/"):
            labelled[name] += 1
            return _panel(found, label[1])
        body = re.search(r'\b(?:text|content|body)="([^"]+)"', arguments)
        return f"{label[1]}: {body[1]}" if body else label[1]

    return _TAG.sub(replaced, text)


def _tag(found: re.Match[str]) -> str:
    """A tag within a sentence stands for its argument, as in `ask in {% channel "travel" %}`."""
    name, arguments = found["name"], found["arguments"].strip()
    before, after = found.string[max(found.start() - 1, 0) : found.start()], found.string[found.end() : found.end() + 1]
    stands_alone = before in ("", "\n") and after in ("", "\n")
    if stands_alone or _SILENT_TAGS.match(name):
        return ""
    if before == "(" and re.fullmatch(r"[\w/.#-]+", arguments):
        return arguments
    quoted = re.fullmatch(r"[\"']([^\"']+)[\"']", arguments)
    return quoted[1] if quoted and before != "\n" else ""


def _output(found: re.Match[str], fields: Mapping[str, str]) -> str:
    expression = found["expression"]
    name = expression.partition("|")[0].strip().removeprefix("page.")
    if name.lower() in fields:
        return fields[name.lower()]
    if re.fullmatch(r"[\"'].*[\"']", name):
        return name[1:-1]
    # A bare {{Name}} is what manuals write for their own products' placeholders, and {{.Name}} is Go's.
    return found[0] if re.fullmatch(r"\.?[A-Z][\w:]*(?: \w+)*|\w+::?[^.]+", expression) else ""


def _without_components(text: str) -> str:
    """A component's label heads its text, and what it wraps is unindented so that it is not read as code."""
    closed = set(re.findall(r"</([A-Z][\w.]*)>", text))
    pieces, done = [], 0
    opened: list[bool] = []  # whether each open component has a label
    for found in _COMPONENT.finditer(text):
        is_empty = found["attributes"].endswith("/")
        if found["name"] not in closed and not is_empty:  # a placeholder such as <Name>
            continue
        between = text[done : found.start()]
        pieces.append(textwrap.dedent(between) if opened and between.lstrip(" ").startswith("\n") else between)
        label = _LABEL.search(found["attributes"])
        if found["closing"]:
            pieces.append("\n\n</details>\n\n" if opened and opened.pop() else "")
        elif is_empty:
            pieces.append(label[1] if label else "")
        else:
            opened.append(label is not None)
            pieces.append(f"\n\n<details><summary>{escape(label[1])}</summary>\n\n" if label else "")
        done = found.end()
    return "".join([*pieces, text[done:]])
