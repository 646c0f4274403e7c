import re

import docx
import fpdf
import pptx
import pytest
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from bot.content.documents import Code, Listing, Note, Paragraph, Section, Table
from bot.content.passages import as_markdown, passages_of
from bot.content.settings import Settings
from models.errors import ChinwagError
from tests.helpers import saved, write
from training.build import fingerprint
from training.readers.documents import read_document


@pytest.fixture
def read(tmp_path):
    """Each passage's title and Markdown."""

    def passages(name, content, url=""):
        page = read_document(write(tmp_path, {name: content}) / name, name, url)
        return [(passage.title, as_markdown(passage.parts)) for passage in passages_of(page)]

    return passages


def test_the_tree_keeps_each_kind_of_block(tmp_path):
    source = "# Guide\n\nSee [this](other.md#top).\n\n## Set up {#own}\n\n1. Plug in.\n\n   ```\n   go\n   ```\n\n> Mind it.\n\n### Deep end\n\n| A | B |\n|-|-|\n| 1 | 2 |"
    page = read_document(write(tmp_path, {"a.md": source}) / "a.md", "a.md", "https://example.com/help/a")
    [guide] = page.content
    opening, set_up = guide.content
    steps, note, deep = set_up.content
    assert (page.title, opening.runs[1].link) == ("Guide", "https://example.com/help/other#top")
    assert (set_up.heading, set_up.anchor) == ("Set up", "own")
    assert isinstance(steps, Listing) and steps.first_number == 1 and steps.items[0][1] == Code("go")
    assert isinstance(note, Note) and isinstance(note.blocks[0], Paragraph)
    assert deep == Section("Deep end", "deep-end", [Table(["A", "B"], [["1", "2"]])])
    assert passages_of(page)[-1].url == "https://example.com/help/a#deep-end"


def word_file():
    document = docx.Document()
    document.add_heading("Prices")
    paragraph = document.add_paragraph("We list them below.")
    paragraph.add_run(" Secret.").font.hidden = True
    paragraph.add_run(" Old.").font.strike = True
    for row, texts in zip(document.add_table(2, 2).rows, [("Item", "Cost"), ("Tea", "£2")], strict=True):
        row.cells[0].text, row.cells[1].text = texts
    return saved(document)


def slides():
    deck = pptx.Presentation()
    for title, is_shown in (("Prices", True), ("Draft", False)):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, "We list them below."
        table = slide.shapes.add_table(2, 2, 0, 0, 100, 100).table
        for at, text in enumerate(("Item", "Cost", "Tea", "£2")):
            table.cell(at // 2, at % 2).text = text
        slide.element.set("show", "1" if is_shown else "0")
    return saved(deck)


SAME_PAGE = {
    "Prices.md": "---\nlayout: page\n---\n# Prices\n\nWe list *them*\nbelow.\n\n| Item | Cost |\n|--|--|\n| Tea | £2 |\n",
    "Prices.html": "<nav>Home</nav><h1>Prices</h1><p>We list <a href=x>them</a> below.</p><table><tr><th>Item<th>Cost<tr><td>Tea<td>£2</table><script>x()</script>",
    "Prices.rst": ":orphan:\n\nPrices\n======\n\n.. toctree::\n\n   other\n\nWe list :ref:`them <a>` below.\n\n==== ====\nItem Cost\n==== ====\nTea  £2\n==== ====\n",
    "Prices.docx": word_file(),
    "Prices.pptx": slides(),
}


@pytest.mark.parametrize("name", SAME_PAGE)
def test_every_format_gives_the_same_page(read, name):
    assert read(name, SAME_PAGE[name]) == [("Prices", "We list them below.\n\nItem: Tea, Cost: £2.")]


@pytest.mark.parametrize(
    "front",
    [
        "---\ntitle: Canoe hire\ntags:\n- boats\nold: £19\n---\n",
        "---\n# a comment\ntitle: 'Canoe hire'\nbroken: a: [\n...\n",
        "---\ntitle: >-\n  Canoe hire\n---\n",
        '+++\ntitle = "Canoe hire"\n[extra]\nold = 19\n+++\n',
        '{\n  "title": "Canoe hire",\n  "old": 19\n}\n',
        "Title: Canoe hire\nDate: 2019-01-01\n\n",
    ],
)
def test_front_matter_gives_the_title_and_no_text(read, front):
    assert read("a.md", front + "It costs £31.") == [("Canoe hire", "It costs £31.")]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('{% include "x.html"\n a: b %}\nAsk in {% channel "travel" %}.\n{: .big}\n{% comment %}Old.{% endcomment %}', "Ask in travel."),
        ("{{< hint warning >}}\nMind the step.\n{{< /hint >}}", "Mind the step."),
        ("import Tip from './Tip'\n\n<Tip type={{a: 1}}>\n    Mind the step.\n</Tip>\n{/* old */}", "Mind the step."),
        (":::note\nMind the step.\n:::", "Note:\n\nMind the step."),
        ('!!! warning "Careful"\n    Mind the step.', "Careful\n\nMind the step."),
        ("> [!TIP]\n> Mind the step.", "Tip: Mind the step."),
        ("{{#include a.rs}}\nPress {kbd}`Esc` in {{ product }}the {ref}`menu <m>`.", "Press Esc in the menu."),
        ("(target)=\n```{note}\n:class: x\nMind it.\n```\n\n{{ later }}", "Note:\n\nMind it."),
        ("Write `{{ name }}` or <your name>.\n\n```\n{% if a %}\n```", "Write `{{ name }}` or <your name>.\n\n```\n{% if a %}\n```"),
        ("---\n" + "\n" * 300 + "We open at nine.", "We open at nine."),
    ],
    ids="jekyll hugo mdx docusaurus mkdocs github mdbook myst code rule".split(),
)  # fmt: skip
def test_no_marker_of_a_site_generator_reaches_the_text(read, source, expected):
    assert read("a.mdx", source) == [("a", expected)]


def test_a_list_ten_levels_deep_loses_nothing(read):
    source = "\n".join(f"{'  ' * level}- Level {level}." for level in range(10))
    assert read("a.md", source) == [("a", source)]


def test_steps_under_headings_are_one_procedure(read):
    assert read("a.md", "# Reset\n\n## Step 1: Unplug\n\nPull it.\n\n## Step 2: Wait\n\nA minute.") == [
        ("Reset", "1. Unplug\n   Pull it.\n2. Wait\n   A minute.")
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "**Can I launch?**\n\nYes.\n\n**Can I swim?**\n\nNo."),
        ("a.md", "**Can I launch?** Yes.\n\n**Can I swim?** No."),
        ("a.md", "Can I launch?\nYes.\nCan I swim?\nNo."),
        ("a.md", "1. **Can I launch?**\n   Yes.\n2. **Can I swim?**\n   No."),
        ("a.md", '??? question "Can I launch?"\n    Yes.\n\n??? question "Can I swim?"\n    No.'),
        ("a.txt", "Q: Can I launch?\nA: Yes.\n\nQ: Can I swim?\nA: No."),
        ("a.txt", "Can I launch?\nYes.\n\nCan I swim?\nNo."),
        ("a.html", "<details><summary>Can I launch?</summary>Yes.</details><details><summary>Can I swim?</summary>No.</details>"),
        ("a.html", "<dl><dt>Can I launch?<dd>Yes.<dt>Can I swim?<dd>No.</dl>"),
        ("a.html", "<button>Can I launch?</button><div hidden>Yes.</div><h3><button aria-controls=b>Can I swim?</button></h3><p id=b style='display:none'>No.</p>"),
    ],
)  # fmt: skip
def test_a_question_belongs_to_the_answer_below_it(read, name, content):
    assert read(name, content) == [("a – Can I launch?", "Yes."), ("a – Can I swim?", "No.")]


def test_text_that_no_reader_sees_is_left_out(read):
    page = """<style>.old{display:none} @media print{.screen{display:none}}</style>
    <div><h2><button aria-expanded=false>Is there a cafe?</button></h2><div class=collapse hidden>Yes.</div></div>
    <p style="display: none">It costs £1.<p class=old>It costs £2.<p hidden>It costs £3.
    <p class=screen>It costs <del>£4</del> <span style="text-decoration:line-through">£5</span> £6.
    <div class="cookie-banner">We use cookies.</div><footer>Made by us.</footer>"""
    assert read("a.html", page) == [("a – Is there a cafe?", "Yes."), ("a", "It costs £6.")]


def test_a_template_in_indented_code_is_its_subject(read):
    [(_, text)] = read(
        "a.md", "Put this on the card:\n\n    {{speak loudly:front}}\n\n- Then save.\n\n    {% include tip.html %}"
    )
    assert "{{speak loudly:front}}" in text and "include" not in text


def test_an_old_answer_that_is_hidden_beside_the_new_one_is_left_out(read):
    page = """<style>#old, p.older {display:none}</style><h3>How much?</h3><p style="display:none">It costs £1.</p>
    <p>It costs £6.</p><p id=old>It costs £2.</p><p class=older>It costs £3.</p>"""
    assert [text for _, text in read("a.html", page)] == ["It costs £6."]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("<tr><td>Monday<td>Closed<tr><td>Tuesday<td>9am to 5pm", "Monday: Closed.\nTuesday: 9am to 5pm."),
        ("<tr><th>Monday<td>9am<br>2pm<tr><th>Friday<td>10am", "Monday: 9am; 2pm.\nFriday: 10am."),
        ("<tr><td>Kayak<td>£20<td>£35<tr><td>Canoe<td>£28<td>£48", "Kayak: £20, £35.\nCanoe: £28, £48."),
        ("<tr><td>Boat<td>Period<td>Price<tr><td rowspan=2>Canoe<td>Hour<td>£8<tr><td>Day<td>£48",
         "Boat: Canoe, Period: Hour, Price: £8.\nBoat: Canoe, Period: Day, Price: £48."),
        ("<tr><td rowspan=2>Boat<td colspan=2>Adult<tr><td>Hour<td>Day<tr><td>Canoe<td>£8<td>£48", "Boat: Canoe, Adult Hour: £8, Adult Day: £48."),
        ("<tr><th><th>Basic<th>Pro<tr><th>Export<td><i class='fa fa-times'></i><td><img src=tick.png><tr><th>Print<td>✓<td>✗",
         "Export, Basic: No, Pro: Yes.\nPrint, Basic: Yes, Pro: No."),
        ("<tr><th>Room<th>Price<tr><td>Loft, 30 m<sup>2</sup><td>£15<sup>1</sup>", "Room: Loft, 30 m², Price: £15¹."),
        ("<tr><th>Ticket<th>Price<tr><td colspan=2>Winter<tr><td>Day<td>£5<tr hidden><td>Old<td>£1", "Winter, Ticket: Day, Price: £5."),
    ],
    ids=["no header", "row headers", "values only", "merged rows", "two header rows", "icons", "superscripts", "groups"],
)  # fmt: skip
def test_each_row_of_a_table_stands_alone(read, rows, expected):
    assert read("a.html", f"<table>{rows}</table>") == [("a", expected)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", "<ul role=tablist><li role=tab>UK<li role=tab>EU</ul><div role=tabpanel>£3.</div><div role=tabpanel hidden>£9.</div><p>Both are tracked."),
        ("a.md", '{{% tab name="UK" %}}\n£3.\n{{% /tab %}}\n{{% tab "EU" %}}\n£9.\n{{% /tab %}}\n\nBoth are tracked.'),
        ("a.mdx", '<Tabs>\n  <TabItem label="UK">\n    £3.\n  </TabItem>\n  <TabItem label="EU">\n    £9.\n  </TabItem>\n</Tabs>\n\nBoth are tracked.'),
    ],
)  # fmt: skip
def test_a_tab_s_label_heads_its_own_text_only(read, name, content):
    assert read(name, content) == [("a – UK", "£3."), ("a – EU", "£9."), ("a", "Both are tracked.")]


def test_names_and_prices_that_only_a_style_sheet_sets_apart(read):
    cards = "".join(
        f"<div class=item><span>{price}</span><div>{name}</div></div>"
        for name, price in (("Soup", "$8"), ("Pie", "$12"))
    )
    page = f"<p><span class=name>Pizza 1</span><span class=price>9.50</span></p>{cards}"
    assert read("a.html", page) == [("a", "Pizza 1, 9.50\n\nSoup: $8.\n\nPie: $12.")]


def test_a_pdf_price_list_with_no_borders(read):
    page = {
        (10, 40): "Dry cut",
        (180, 40): "£18",
        (10, 47): "Wash and cut",
        (180, 47): "£25",
        (10, 54): "Restyle",
        (180, 54): "£40",
    }
    assert read("a.pdf", pdf(page)) == [("a", "Dry cut: £18.\nWash and cut: £25.\nRestyle: £40.")]


def pdf(*pages, password=None):
    """A page is a picture (None), or its texts by their places."""
    document = fpdf.FPDF()
    if password is not None:
        document.set_encryption(owner_password="owner", user_password=password)
    for page in pages:
        document.add_page()
        if page is None:
            document.image(Image.new("L", (90, 90)), w=150)
        for (x, y), text in (page or {}).items():
            document.set_font("helvetica", size=18 if text.startswith("#") else 11)
            document.set_xy(x, y)
            document.multi_cell(85, 5, text=text.lstrip("# "), align="L")
    return bytes(document.output())


def test_a_pdf_loses_its_running_header_and_page_numbers_but_no_price(read):
    pages = [
        {(10, 10): "Acme handbook", (10, 40): f"# {room}", (10, 55): "It has a bath.", (10, 250): f"Price per night: {price}", (10, 270): f"Page {number}"}
        for number, (room, price) in enumerate([("Garden room", 80), ("Sea room", 120)], 1)
    ]  # fmt: skip
    assert read("a.pdf", pdf(*pages)) == [
        ("a – Garden room", "It has a bath.\n\nPrice per night: 80"),
        ("a – Sea room", "It has a bath.\n\nPrice per night: 120"),
    ]


def test_a_pdf_with_columns_a_cover_and_encryption_that_needs_no_password(read):
    left = "Kayaks can be hired by anyone over twelve, and a\nrefundable deposit is taken for all of the equip-\nment that goes with them. It is forty pounds."
    right = "Dinghies are only for those aged sixteen or more,\nand they must be back at the jetty by five in the\nafternoon. The deposit is ninety pounds."
    [(_, text)] = read("a.pdf", pdf(None, {(10, 40): left, (110, 40): right}, password=""))
    assert text.split() == f"{left} {right}".replace("-\n", "").split()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", pdf(None, None), "page 1, 2: a scan"),
        ("a.pdf", pdf({(10, 10): "Hello."}, password="secret"), "without a password"),
        ("a.docx", "x", "cannot be opened as a Word file"),
        ("a.pptx", "x", "cannot be opened as a PowerPoint file"),
        ("a.html", "<div>a" * 5000, "nested too deeply"),
        ("a.md", ">" * 500 + " a", "nested too deeply"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_read_is_named_with_the_remedy(read, name, content, message):
    with pytest.raises(ChinwagError, match=f"{name}.*{message}"):
        read(name, content)


def test_unclosed_font_tags_lose_nothing(read):
    text = " ".join(own for _, own in read("a.html", "".join(f"<font>Line {at}. " for at in range(600))))
    assert re.findall(r"\d+", text) == [str(at) for at in range(600)]


def test_a_document_cannot_read_another_file(read, tmp_path):
    write(tmp_path, {"secret.txt": "Secret."})
    assert read("a.rst", "Hello.\n\n.. include:: secret.txt\n\n.. csv-table::\n   :file: secret.txt\n") == [
        ("a", "Hello.")
    ]


def test_a_long_paragraph_is_split_between_sentences_and_nothing_is_lost(read):
    text = " ".join(f"Sentence number {number} is here." for number in range(300))
    passages = [own for _, own in read("a.txt", text)]
    assert " ".join(passages) == text
    assert all(len(own) <= 1000 and own.endswith(".") for own in passages)


def test_text_boxes_that_are_laid_out_as_a_table_are_one(read):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Rooms"
    for text, left, top in (("£80", 400, 60), ("Single", 0, 0), ("£50", 10, 62), ("Double", 400, 3)):
        slide.shapes.add_textbox(left, top, 300, 50).text = text
    assert read("Rooms.pptx", saved(deck)) == [("Rooms", "Single: £50, Double: £80.")]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.md", "**Ada Wang**\n\n**Sam Azeem**\n\nThey wrote it.", "Ada Wang"),
        ("a.md", "Run:\n\n    stats {{.Name}}", "stats {{.Name}}"),
        ("a.md", "There are two ways:\n\n- [pip](#pip)\n- [conda](#conda)", "- pip\n- conda"),
        ("a.md", "| Plan | Backups |\n|-|-|\n| Free | :x: |", "Plan: Free, Backups: No."),
        ("a.md", "It follows {pep}`681` in {func}`~a.b.load`.", "It follows PEP 681 in load."),
        ("a.md", '```js title="app.js"\n// highlight-next-line\ngo()\n```', "app.js:\n\n```\ngo()\n```"),
        ("a.html", "<pre>cd shop<button>Copy</button></pre>", "```\ncd shop\n```"),
        ("a.html", "<table><tr><td>Adult<br>Child<td>£5<br>£3<tr><td>Dog<td>£1</table>", "Adult: £5.\nChild: £3."),
        ("a.txt", "To list them, type:\n\n  keys list\n\nThen pick one.", "```\nkeys list\n```"),
        ("a.txt", "Old.\n\n--------\n\nwhat:  the sauna\nwhy:   too hot.", "Old.\n\nwhat: the sauna\nwhy: too hot."),
    ],
)
def test_what_real_pages_hold_is_neither_lost_nor_bent(read, name, content, expected):
    assert expected in "\n".join(text for _, text in read(name, content))


def test_a_slide_s_chart_and_a_list_that_starts_indented(read):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Visits", "Book\nPay"
    for paragraph in slide.placeholders[1].text_frame.paragraphs:
        paragraph.level = 1
    figures = CategoryChartData()
    figures.categories = ["May", "June"]
    figures.add_series("Guests", [120, 95.5])
    slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 0, 100, 100, figures)
    assert read("a.pptx", saved(deck)) == [("a – Visits", "- Book\n- Pay\n\nMay, Guests: 120.\nJune, Guests: 95.5.")]


def test_a_shell_prompt_in_code_is_no_comment_and_a_version_stays_in_a_title(read):
    [(title, text)] = read("release-2.1.md", "% a comment\n\nRun:\n\n```\n% brew install foo\n```")
    assert (title, "% brew install foo" in text, "comment" in text) == ("release 2.1", True, False)


def test_a_link_back_to_the_top_is_no_content(read):
    assert read("a.html", '<h1>Hours</h1><p>Nine.</p><p><a href="#top">Back to top</a></p>') == [("Hours", "Nine.")]


def test_moving_a_folder_makes_a_new_build(tmp_path):
    before = fingerprint(write(tmp_path, {"docs/v1/guide/a.md": "Nine."}), Settings())
    (tmp_path / "docs/v1").rename(tmp_path / "docs/v2")
    assert fingerprint(tmp_path, Settings()) != before


def test_lines_of_text_are_joined_only_where_they_were_wrapped(read):
    wrapped = "Cookies are read from a file at the start of each session, and are written\nback when it ends. Add these lines:\n"
    [(_, text)] = read("a.txt", f"{wrapped}    set keep=yes\n    set path=/tmp\n\nlist -a\nlist -b\n")
    assert "are written back when" in text
    assert "```\nset keep=yes\nset path=/tmp\n```" in text and "list -a\nlist -b" in text


def test_a_list_that_is_laid_out_as_a_table_is_a_list(read):
    rows = "<table><tr><td>1.<td>Open the lid.<tr><td>2.<td>Pour in the salt.</table>"
    assert read("a.html", f"<h1>Salt</h1>{rows}") == [("Salt", "1. Open the lid.\n2. Pour in the salt.")]


def test_a_word_files_header_and_footer_are_read_once(read):
    document = docx.Document()
    document.add_paragraph("Press the red button.")
    document.sections[0].footer.paragraphs[0].text = "For help, call 5734."
    assert read("a.docx", saved(document)) == [("a", "For help, call 5734.\n\nPress the red button.")]


def test_a_folded_leaflet_is_read_one_column_at_a_time(read):
    boats = ("Kayak", "Canoe", "Dinghy")
    page = {
        (12 + 68 * column, 20 + 1.7 * column + 6 * line): f"{boat} rule {line} applies here."
        for line in range(14)
        for column, boat in enumerate(boats)
    }
    text = " ".join(text for _, text in read("a.pdf", pdf(page)))
    assert re.findall(r"(\w+) rule", text) == [boat for boat in boats for _ in range(14)]


def test_a_word_lists_numbers_go_on_after_a_note(read):
    document = docx.Document()
    for text in ("Open the lid.", "Mind your fingers.", "Pour in the salt."):
        paragraph = document.add_paragraph(text)
        if not text.startswith("Mind"):
            numbering = paragraph._p.get_or_add_pPr().get_or_add_numPr()
            numbering.get_or_add_ilvl().val, numbering.get_or_add_numId().val = 0, 5
    assert read("a.docx", saved(document)) == [("a", "1. Open the lid.\n\nMind your fingers.\n\n2. Pour in the salt.")]
