"""Which elements of a page a reader sees as its content."""

import re

from lxml.html import HtmlElement

_NEVER_CONTENT = set(
    "head script style nav footer noscript template svg iframe object canvas select textarea dialog del s strike".split()
)
_FURNITURE_ROLES = {
    "navigation",
    "banner",
    "contentinfo",
    "search",
    "dialog",
    "alertdialog",
    "menu",
    "menubar",
    "tablist",
}
_FURNITURE_NAMES = set(
    """toc navheader navfooter footnote-reference footnote-ref footnote-backref headerlink hash-link breadcrumb breadcrumbs
    navbar sidebar sphinxsidebar site-header site-footer footer pagination skip-link mobile-nav mainmenu main-menu system-message
    comments article-comments comment-list comments-area""".split()
)
_CONSENT_BANNER = re.compile(r"(?:cookies?|consent|gdpr)[-_]?(?:banner|bar|consent|popup|modal|dialog|notice)")
_HIDING_CLASSES = {"hidden", "d-none", "is-hidden", "sr-only", "visually-hidden", "screen-reader-text"}
_HIDING_STYLE = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")
_STRUCK_STYLE = re.compile(r"(?i)text-decoration[\w-]*\s*:[^;]*line-through")
_PANEL_NAME = re.compile(r"(?i)accordion|collaps|panel|tab-?(?:pane|content)|answer|faq|toggle")
_RESPONSIVE = re.compile(r"(?:sm|md|lg|xl):(?:block|flex|inline|grid|table)|d-(?:sm|md|lg|xl)-(?!none)")
_SIMPLE_SELECTOR = re.compile(r"\w*[.#][\w-]+")
_MEDIA_RULES = re.compile(r"@media[^{]{0,200}\{(?:[^{}]*\{[^{}]*\})*\s*\}")


class Visibility:
    def __init__(self, root: HtmlElement) -> None:
        self._hiding, self._striking = {f".{name}" for name in _HIDING_CLASSES}, set[str]()
        for sheet in root.iter("style"):
            for rule in _MEDIA_RULES.sub("", sheet.text or "").split("}"):
                selectors, _, declarations = rule.partition("{")
                simple = set(filter(_SIMPLE_SELECTOR.fullmatch, map(str.strip, selectors.split(","))))
                if _HIDING_STYLE.search(declarations):
                    self._hiding |= simple
                elif _STRUCK_STYLE.search(declarations):
                    self._striking |= simple
        controls = root.xpath("//@aria-controls | //@data-target | //@data-bs-target")
        self._controlled = {name.lstrip("#") for listed in controls for name in listed.split()}

    def is_content(self, element: HtmlElement) -> bool:
        if not isinstance(element.tag, str) or element.tag in _NEVER_CONTENT:
            return False
        if element.tag in ("header", "aside") and not _is_within_the_text(element):
            return False
        if not element.attrib:
            return True
        classes, style = element.get("class", "").split(), element.get("style", "")
        names = [*(f".{name}" for name in classes), f"#{element.get('id')}"]
        selectors = [*names, *(element.tag + name for name in names)]
        if _is_furniture(element, classes) or _STRUCK_STYLE.search(style) or self._striking.intersection(selectors):
            return False
        by_class = self._hiding.intersection(selectors) and not any(map(_RESPONSIVE.match, classes))
        is_hidden = by_class or "hidden" in element.attrib or _HIDING_STYLE.search(style)
        return not is_hidden or self._is_panel(element)

    def _is_panel(self, element: HtmlElement) -> bool:
        """It is collapsed, and a click opens it."""
        before = element.getprevious()
        return bool(
            element.get("id") in self._controlled
            or element.get("role") in ("tabpanel", "region")
            or element.get("hidden") == "until-found"
            or _PANEL_NAME.search(element.get("class", ""))
            or (before is not None and isinstance(before.tag, str) and _opens_a_panel(before, element))
        )


def is_toggle(element: HtmlElement) -> bool:
    """Its text names the panel that it opens."""
    if element.tag == "summary":
        return True
    is_control = element.tag == "button" or element.get("role") == "button" or "aria-expanded" in element.attrib
    if not is_control or next(element.iter("p", "ul", "ol", "table"), None) is not None:
        return False
    controls = {"aria-expanded", "aria-controls", "data-toggle", "data-bs-toggle"}.intersection(element.attrib)
    return bool(controls or _PANEL_NAME.search(element.get("class", "")) or _asks(element))


def _asks(element: HtmlElement) -> bool:
    return bool(element.text_content().rstrip().endswith("?"))


def _opens_a_panel(element: HtmlElement, hidden: HtmlElement) -> bool:
    """It is a toggle or wraps one, or it is a question with no other answer."""
    text = element.text_content().strip()
    toggles = filter(is_toggle, element.iter("button", "a"))
    if element.tag == "button" or any(own.text_content().strip() == text for own in toggles):
        return True
    after = hidden.getnext()
    is_answered = after is not None and after.tag == hidden.tag and not after.attrib and not _asks(after)
    return _asks(element) and not is_answered


def _is_furniture(element: HtmlElement, classes: list[str]) -> bool:
    if element.get("role") in _FURNITURE_ROLES:
        return True
    if element.tag == "sup" and {"footnote", "reference"}.intersection(classes):
        return True
    # A section's id is made from its heading, so "Sidebar" or "Cookie banner" may be its subject.
    is_wrapper = element.tag in ("div", "ul") and "section" not in classes
    names = [*classes, element.get("id", "")] if is_wrapper else classes
    return any(name.lower() in _FURNITURE_NAMES or _CONSENT_BANNER.search(name) for name in names)


def _is_within_the_text(element: HtmlElement) -> bool:
    if re.search(r"note|admonition|callout|tip|warning", element.get("class", "")):
        return True
    if element.tag == "header" and element.find(".//h1") is not None and element.find(".//a") is None:
        return True
    return next(element.iterancestors("main", "article", "section"), None) is not None
