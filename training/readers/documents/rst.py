"""reStructuredText to HTML, with Sphinx's roles and directives read as their text."""

import re
from pathlib import Path
from typing import Any

from docutils import core, nodes
from docutils.parsers.rst import Directive, directives, languages, roles

from models.errors import ChinwagError
from models.text import read_text
from training.readers.documents.roles import role_text

_SETTINGS = {
    "file_insertion_enabled": False,  # a document may not read other files
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "initial_header_level": 1,
    "syntax_highlight": "none",
    "line_length_limit": 100_000_000,
    "_disable_config": True,
    "embed_stylesheet": False,
}
_CODE = ("code", "code-block", "sourcecode", "doctest", "testcode", "testoutput", "productionlist")
_SILENT = ("toctree", "index", "highlight", "include", "literalinclude", "raw", "contents", "currentmodule", "image")
_CONDITIONS = ("only", "ifconfig")
_LABELS = {"versionadded": "New in version", "versionchanged": "Changed in version", "deprecated": "Deprecated since"}
_OPTION = re.compile(r":[\w-]+:(?: .*)?")


class _AnyDirective(Directive):
    """Shows the argument and the content of a directive that docutils does not have."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        if self.name in _SILENT:
            return []
        has_argument = bool(self.block_text.partition("\n")[0].partition("::")[2].strip())
        content, argument = self.content, []
        while len(content) and (_OPTION.fullmatch(content[0]) or (has_argument and content[0].strip())):
            if not _OPTION.fullmatch(content[0]):
                argument.append(content[0])
            content = content[1:]
        if self.name in _CODE:
            return [nodes.literal_block(text="\n".join(content))]
        label = " ".join([_LABELS.get(self.name, ""), *argument]).strip() if self.name not in _CONDITIONS else ""
        container = nodes.container()
        if label:
            container += nodes.paragraph("", "", *self.state.inline_text(label, self.lineno)[0])
        self.state.nested_parse(content, self.content_offset, container)
        return [container]


def _any_role(name: str, raw: str, text: str, *_: object) -> tuple[list[Any], list[Any]]:
    return [nodes.Text(role_text(name, text))], []


def to_html(path: Path) -> str:
    source = re.sub(r"\A(?::[\w-]+:.*\n)+", "", read_text(path))  # Sphinx's front matter
    known = languages.get_language("en")
    for name in set(re.findall(r"(?m)^\s*\.\. ([\w:.-]+?)::", source)):
        if name not in known.directives or name in (*_CODE, *_SILENT):
            directives.register_directive(name, _AnyDirective)
    for name in set(re.findall(r":([\w:.+-]{1,40}):`", source)) - known.roles.keys():
        roles.register_local_role(name, _any_role)
    try:
        return str(core.publish_parts(source, writer="html5", settings_overrides=_SETTINGS)["body"])
    except RecursionError:
        raise
    except Exception as error:  # docutils raises whatever a broken construct leads to
        raise ChinwagError(
            f"{path} cannot be read as reStructuredText ({error}). Mend it, or save it as HTML."
        ) from error
