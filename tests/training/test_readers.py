import io
import json

import docx
import fpdf
import openpyxl
import pytest
from PIL import Image

from bot.content.settings import load_settings
from models.errors import ChinwagError
from tests.helpers import FAQ, write
from training.build import build, current_build
from training.readers.dialogues import read_dialogues
from training.readers.documents import read_document
from training.readers.faq import read_faq

ROWS = [("Is the café open?", "yes"), ("What’s the code, please?", "007"), ("Price?", "£5; or €6")]
CLEAN = 'question,answer\nIs the café open?,yes\n"What’s the code, please?",007\nPrice?,£5; or €6\n'
SEMICOLONS = 'Our FAQ, 2027;\r\n;\r\n QUESTION ;Answer\r\nIs the café open?;yes\r\n;\r\nWhat’s the code, please?;007\r\nPrice?;"£5; or €6"\r\n'


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def workbook():
    book = openpyxl.Workbook()
    for row in [("Our FAQ",), (), ("Question", "Answer"), *ROWS]:
        book.active.append(row)
    return saved(book)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("a.csv", CLEAN.encode("utf-8-sig")),
        ("a.CSV", SEMICOLONS.encode("cp1252")),
        ("a.tsv", "".join(f"{q}\t{a}\n" for q, a in [("Question", "Answer"), *ROWS]).encode("utf-16")),
        ("a.xlsx", workbook()),
        ("a.qna", "".join(f"# ? {q}\n\n**Filters:**\n- a = b\n\n```markdown\n{a}\n```\n\n" for q, a in ROWS)),
    ],
    ids=range(6),
)
def test_an_faq_reads_the_same_however_it_was_saved(tmp_path, name, content):
    entries = read_faq(write(tmp_path, {name: content}) / name, name)
    assert [(*entry.questions, entry.answer) for entry in entries] == ROWS


def word_file():
    document = docx.Document()
    document.add_heading("Prices")
    document.add_paragraph("We list them below.")
    for row, texts in zip(document.add_table(2, 2).rows, [("Item", "Cost"), ("Tea", "£2")], strict=True):
        row.cells[0].text, row.cells[1].text = texts
    return saved(document)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.md",
            "---\nlayout: page\n---\n# Prices\n\nWe list *them*\nbelow.\n\n| Item | Cost |\n|--|--|\n| Tea | £2 |\n",
        ),
        (
            "a.html",
            "<nav>Home</nav><h1>Prices</h1><p>We list <a href=x>them</a> below.</p><table><tr><th>Item<th>Cost<tr><td>Tea<td>£2</table><script>x()</script>",
        ),
        ("a.docx", word_file()),
    ],
    ids=["markdown", "html", "word"],
)
def test_documents_keep_headings_and_tables(tmp_path, name, content):
    [passage] = read_document(write(tmp_path, {name: content}) / name, name)
    assert (passage.title, passage.text) == ("Prices", "We list them below.\nItem: Tea, Cost: £2.")


def pdf(scanned=False):
    document = fpdf.FPDF()
    document.set_font("helvetica")
    for number, (heading, text) in enumerate(
        [("Returns", "Items can be returned within 30 days."), ("Delivery", "We ship on Mondays.")], 1
    ):
        document.add_page()
        if scanned:
            document.image(Image.new("L", (9, 9)))
        else:
            document.multi_cell(0, text=f"Acme handbook\n\n\n{heading}\n\n\n{text}\n\n\nPage {number}")
    return bytes(document.output())


def test_a_pdf_loses_its_running_header_and_footer(tmp_path):
    passages = read_document(write(tmp_path, {"a.pdf": pdf()}) / "a.pdf", "a.pdf")
    assert [(p.title, p.text) for p in passages] == [
        ("Returns", "Items can be returned within 30 days."),
        ("Delivery", "We ship on Mondays."),
    ]


def test_a_long_paragraph_is_split_between_sentences_and_nothing_is_lost(tmp_path):
    text = " ".join(f"Sentence number {number} is here." for number in range(300))
    passages = read_document(write(tmp_path, {"a.txt": text}) / "a.txt", "a.txt")
    assert " ".join(passage.text for passage in passages) == text
    assert all(len(passage.text) < 1300 and passage.text.endswith(".") for passage in passages)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.jsonl",
            json.dumps(
                {
                    "messages": [
                        {"role": r, "content": c} for r, c in [("system", "x"), ("user", "007"), ("assistant", "yes")]
                    ]
                }
            ),
        ),
        (
            "a.json",
            json.dumps([{"conversations": [{"from": "human", "value": "007"}, {"from": "gpt", "value": "yes"}]}]),
        ),
        (
            "a.json",
            json.dumps({"format": 1, "events": [{"type": "user", "text": "007"}, {"type": "reply", "text": "yes"}]}),
        ),
        ("a.csv", "Conversation,Speaker,Text\n1,Customer,007\n1,Agent,yes\n"),
        ("a.txt", "# A title\nUser: 007\n\nBOT : yes\n"),
        ("a.yml", "categories: [x]\nconversations:\n- - 007\n  - yes\n"),
    ],
)
def test_dialogue_formats(tmp_path, name, content):
    assert list(filter(None, read_dialogues(write(tmp_path, {name: content}) / name))) == [
        [("user", "007"), ("bot", "yes")]
    ]


def test_every_problem_is_in_one_report_and_the_previous_build_keeps_working(tmp_path, capsys):
    settings = load_settings(write(tmp_path, {"faq/good.csv": FAQ}))
    build(tmp_path, settings)
    broken = {
        "faq/column.csv": ("question,text\na,b", "line 1: no `answer` column"),
        "faq/blank.csv": ("question,answer\na,b\nc,", "line 3: the answer is empty"),
        "faq/comma.csv": ("question,answer\na,b, c", "line 2: more cells"),
        "faq/quote.csv": ('question,answer\na,"b\nc,d', "line 2: a quoted cell"),
        "docs/scan.pdf": (pdf(scanned=True), "page 1, 2: a scan"),
        "docs/old.doc": ("x", "docs/ takes"),
        "docs/fake.docx": ("x", "cannot be opened as a Word file"),
        "dialogues/a.jsonl": ('{"messages": []}\n{oops', "line 2: not valid JSON"),
        "skills/toml.toml": ("reply = oops", "line 1, column 9"),
        "skills/key.toml": ('exampels = ["a"]', "Did you mean examples?"),
        "skills/slot.toml": ('reply = "{nobody}"', "mentions 'nobody'"),
        "skills/range.toml": ('[slots.a]\ntype = "date"\nask = "?"\nmin = "soon"', "slots.a.min"),
        "grammars/a.cfg": ("S -> 'a'\nS = b", "line 2"),
        "wording/en.toml": ('unkown = "x"', "Did you mean unknown?"),
    }
    write(tmp_path, {name: content for name, (content, _) in broken.items()})
    assert len(current_build(tmp_path, settings).content.faq) == 2
    report = capsys.readouterr().err.split("\n")
    for name, (_, message) in broken.items():
        assert [line for line in report if name in line and message in line], name


def test_an_empty_folder_and_a_missing_action(tmp_path):
    with pytest.raises(ChinwagError, match="nothing to answer from"):
        build(tmp_path, load_settings(tmp_path))
    write(tmp_path, {"skills/a.toml": 'action = "bok"', "actions.py": "def book(slots): pass"})
    with pytest.raises(ChinwagError, match="Did you mean book"):
        build(tmp_path, load_settings(tmp_path))


def test_a_sheet_of_notes_is_passed_over_aloud(tmp_path, capsys):
    book = openpyxl.Workbook()
    book.active.append(["Exported on Monday"])
    sheet = book.create_sheet("FAQ")
    for row in [("question", "answer"), ("Open?", "Daily.")]:
        sheet.append(row)
    book.save(tmp_path / "faq.xlsx")
    assert [entry.answer for entry in read_faq(tmp_path / "faq.xlsx", "")] == ["Daily."]
    assert "sheet Sheet has no question or answer column" in capsys.readouterr().err


def test_a_rule_and_blank_lines_are_not_taken_for_endless_front_matter(tmp_path):
    (tmp_path / "page.md").write_text("---\n" + "\n" * 300 + "We open at nine.")
    assert read_document(tmp_path / "page.md", "")[0].text == "We open at nine."
