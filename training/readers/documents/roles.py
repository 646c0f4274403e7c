"""What Sphinx shows for a role, in reStructuredText and in MyST."""

import re

_PREFIXES = {"pep": "PEP ", "rfc": "RFC ", "issue": "#", "pr": "#"}


def role_text(name: str, text: str) -> str:
    if label := re.fullmatch(r"(?s)(.+?)\s*<[^<>]*>", text):
        return label[1]
    if name in ("ref", "doc"):  # the target's title is in another file
        return re.sub(r"[-_]", " ", text.rpartition("/")[2])
    if text.startswith("~") and "/" not in text:
        return text.rpartition(".")[2].lstrip("~")
    return _PREFIXES.get(name, "") + text.lstrip("!").replace("-->", "→")
