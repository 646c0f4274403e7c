import datetime
import json

import odf.table
import odf.text
import openpyxl
import pytest
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet

from bot.content.settings import load_settings
from models.encoder import SentenceEncoder
from models.errors import ChinwagError
from tests.helpers import FAQ, saved, write
from tests.training.test_documents import pdf
from training import text_cache
from training.build import build, current_build
from training.readers.cell_formats import shown
from training.readers.dialogues import read_dialogues
from training.readers.faq import read_faq

ROWS = [("Is the café open?", "yes"), ("What’s the code, please?", "007"), ("Price?", "£5; or €6")]
CLEAN = 'question,answer\nIs the café open?,yes\n"What’s the code, please?",007\nPrice?,£5; or €6\n'
SEMICOLONS = 'Our FAQ, 2027;\r\n;\r\n QUESTION ;Answer\r\nIs the café open?;yes\r\n;\r\nWhat’s the code, please?;007\r\nPrice?;"£5; or €6"\r\n'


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
        "docs/scan.pdf": (pdf(None, None), "page 1, 2: a scan"),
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


def answers(folder, name, content):
    return [(*entry.questions, entry.answer) for entry in read_faq(write(folder, {name: content}) / name, name)]


SHOWN = [
    (0.15, "0%", "15%"),
    (12.5, '"£"#,##0.00', "£12.50"),
    (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
    (2134, "00000", "02134"),
    (5551234567, "(000) 000-0000", "(555) 123-4567"),
    (-3, '_("$"* #,##0_);_("$"* \\(#,##0\\)', "$(3)"),
    (2.5, "General", "2.5"),
    (datetime.time(17, 30), "h:mm AM/PM", "5:30 PM"),
    (datetime.date(2027, 3, 5), "ddd d mmm yyyy", "Fri 5 Mar 2027"),
]


def test_a_cell_reads_as_it_is_shown(tmp_path):
    book, old_book = openpyxl.Workbook(), xlwt.Workbook()
    old_sheet = old_book.add_sheet("FAQ")
    for row, (value, number_format, _) in enumerate([("answer", "General", ""), *SHOWN]):
        book.active.append(["question", value] if not row else [f"Q{row}?", value])
        book.active.cell(row + 1, 2).number_format = number_format
        old_sheet.write(row, 0, f"Q{row}?" if row else "question")
        old_sheet.write(row, 1, value, xlwt.easyxf(num_format_str=number_format))
    for name, own in (("a.xlsx", book), ("a.xls", old_book)):
        assert [answer for _, answer in answers(tmp_path, name, saved(own))] == [shown for _, _, shown in SHOWN]


def test_merged_hidden_struck_and_stray_cells(tmp_path):
    book = openpyxl.Workbook()
    rows = [("Parking?", "Use the gravel yard behind the shed."), ("Vans?",), ("Old?", "Old."), ("Gone?", "Gone.")]
    for row in [("question", "answer"), *rows]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.active.row_dimensions[4].hidden = True
    book.active["A5"].font = book.active["B5"].font = openpyxl.styles.Font(strike=True)
    book.active["Z1048576"] = "x"
    draft = book.copy_worksheet(book.active)
    draft.sheet_state, draft["A2"] = "hidden", "Draft?"
    assert answers(tmp_path, "a.xlsx", saved(book)) == [("Parking?", "Vans?", rows[0][1])]


@pytest.mark.parametrize(
    ("column", "shown_mark", "draft_mark"),
    [("Draft", "", "Yes"), ("Published", "1", "0"), ("State", "live", "archived")],
)
def test_a_draft_row_is_left_out(tmp_path, column, shown_mark, draft_mark):
    table = f"question,answer,{column}\nOpen?,At nine.,{shown_mark}\nSale?,From May.,{draft_mark}\n"
    assert answers(tmp_path, "a.csv", table) == [("Open?", "At nine.")]


def test_an_open_document_sheet(tmp_path):
    book, table = OpenDocumentSpreadsheet(), odf.table.Table(name="FAQ")
    for texts, visibility in (
        (("question", "answer"), "visible"),
        (("Old?", "Old."), "collapse"),
        (("Discount?", "15%"), "visible"),
    ):
        table.addElement(row := odf.table.TableRow(visibility=visibility))
        for text in texts:
            row.addElement(cell := odf.table.TableCell())
            cell.addElement(odf.text.P(text=text))
    book.spreadsheet.addElement(table)
    assert answers(tmp_path, "a.ods", saved(book)) == [("Discount?", "15%")]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "Question 1,Question 2,Answer\nPark?,Van?,Yard.\nOpen?,,Nine.", [("Park?", "Van?", "Yard."), ("Open?", "Nine.")]),
        ("a.csv", "id,title,body\n7,Book?,<p>Use <a href='https://a.example/'>this</a> &amp; pay.</p><ol><li>Go</ol>",
         [("Book?", "Use [this](https://a.example/) & pay.\n\n1. Go")]),
        ("a.csv", "question,answer\nTags?,Write `<p>` or a < b.", [("Tags?", "Write `<p>` or a < b.")]),
        ("a.tsv", 'question\tanswer\nSize?\t"Big\nOpen?\tNine.\nScreen?\t12"', [("Size?", '"Big'), ("Open?", "Nine."), ("Screen?", '12"')]),
    ],
    ids=["several questions", "help desk", "not html", "stray quote"],
)  # fmt: skip
def test_faq_tables_as_other_tools_write_them(tmp_path, name, content, expected):
    assert answers(tmp_path, name, content) == expected


def dialogues(folder, name, content, staff=()):
    return list(filter(None, read_dialogues(write(folder, {name: content}) / name, staff)))


def openai(*turns):
    return json.dumps({"messages": turns})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "[03/05/2026, 10:01:07] Customer: Open?\n[03/05/2026, 10:02:00] Shop: \u200eimage omitted\n[03/05/2026, 10:02:11] Shop: At nine."),
        ("a.txt", "5/3/26, 9:59\u202fAM - Messages are end-to-end encrypted.\n5/3/26, 10:01\u202fAM - Ann: Open?\n5/3/26, 10:02\u202fAM - Support: At nine."),
        ("a.txt", "User: Open?\nAgent: At nine.\nInternal note: she owes us money\nand knows it"),
        ("a.csv", "conversation,speaker,text\n12,user,Open?\n12,Internal note,Rude.\n１２,agent,At nine."),
        ("a.jsonl", openai({"role": "user", "content": "Cost?"}, {"role": "assistant", "content": "Go away.", "weight": 0},
                           {"role": "user", "content": "Open?"}, {"role": "assistant", "content": None, "tool_calls": [{}]},
                           {"role": "tool", "content": "9"}, {"role": "assistant", "content": "At nine."})),
        ("a.json", json.dumps({"conversations": [{"from": who, "value": text} for who, text in
                               [("human", "Open?"), ("function_call", "{}"), ("observation", "9"), ("gpt", "At nine.")]]})),
    ],
    ids=["iphone", "android", "note", "table", "openai", "sharegpt"],
)  # fmt: skip
def test_only_what_was_said_to_the_customer_is_read(tmp_path, name, content):
    assert dialogues(tmp_path, name, content) == [[("user", "Open?"), ("bot", "At nine.")]]


def test_it_asks_which_speaker_is_the_business(tmp_path):
    chat = "03.05.26, 10:01 - Ann: Open?\n03.05.26, 10:02 - Bob: At nine."
    with pytest.raises(ChinwagError, match="which speaker is the business, 'Ann' or 'Bob'"):
        dialogues(tmp_path, "a.txt", chat)
    assert dialogues(tmp_path, "a.txt", chat, ["bob"]) == [[("user", "Open?"), ("bot", "At nine.")]]


def test_a_folder_of_documents_builds_as_it_is_and_its_citations_link(tmp_path):
    others = {
        "LICENSE": "MIT",
        "LICENSE.md": "MIT",
        "a.png": "x",
        "a.css": "x",
        "book.toml": "x",
        "empty.md": "---\nto: /\n---",
    }
    pages = {"hire/index.md": "# Hire\n\n## Deposit\n\nTen pounds.", "opening hours.md": "Nine."}
    write(tmp_path, {f"docs/{name}": text for name, text in (others | pages).items()})
    write(tmp_path, {"config.toml": '[content]\ndocs_url = "https://example.com/help/{page}.html"'})
    knowledge, notes = build(tmp_path, load_settings(tmp_path))
    assert notes == ["Passed over in docs/: 2 licences, 1 style sheet, 1 picture, 1 other file, 1 empty page."]
    assert [passage.url for passage in knowledge.content.passages] == [
        "https://example.com/help/hire/#deposit",
        "https://example.com/help/opening%20hours.html",
    ]


def test_a_killed_build_resumes_from_its_vectors(tmp_path, monkeypatch):
    settings = load_settings(
        write(tmp_path, {"docs/a.md": "".join(f"# Part {at}\n\nText {at}.\n\n" for at in range(100))})
    )
    real, batches = SentenceEncoder.vectors, []

    def killed_at_the_fourth(encoder, texts, *rest):
        batches.append(set(texts))
        if len(batches) == 4:
            raise KeyboardInterrupt
        return real(encoder, texts, *rest)

    monkeypatch.setattr(text_cache, "CHECKPOINT_TEXTS", 20)
    monkeypatch.setattr(SentenceEncoder, "vectors", killed_at_the_fourth)
    with pytest.raises(KeyboardInterrupt):
        build(tmp_path, settings)
    assert len(build(tmp_path, settings)[0].content.passages) == 100
    assert set().union(*batches[:3]).isdisjoint(set().union(*batches[4:]))
    assert not list((tmp_path / ".chinwag").glob("vectors-*"))


def test_a_help_desks_drafts_are_left_out(tmp_path):
    rows = "title,body,draft\nWhere are you?,In the mill.,false\nWhen do you move?,Next spring.,TRUE\n"
    assert [entry.answer for entry in read_faq(write(tmp_path, {"a.csv": rows}) / "a.csv", "")] == ["In the mill."]


def test_a_customers_name_is_known_from_their_label(tmp_path):
    chat = "12/03/2026, 09:15 - Priya Shah: Does it keep?\n12/03/2026, 09:16 - Bakery: Hi Priya, for a week."
    [dialogue] = read_dialogues(write(tmp_path, {"a.txt": chat}) / "a.txt", ["Bakery"])
    assert dialogue[-1] == ("bot", "Hi [name], for a week.")


def test_a_tool_call_within_a_reply_is_left_out(tmp_path):
    turns = [
        ("human", "Which cards?"),
        ("gpt", '<tool_call>{"name": "cards"}</tool_call>'),
        ("tool", "[]"),
        ("gpt", "Visa."),
    ]
    log = json.dumps({"conversations": [{"from": role, "value": text} for role, text in turns]})
    assert read_dialogues(write(tmp_path, {"a.json": log}) / "a.json") == [[("user", "Which cards?"), ("bot", "Visa.")]]


def test_excels_phone_format():
    assert shown(6175550123, r"[<=9999999]###\-####;\(###\)\ ###\-####") == "(617) 555-0123"
