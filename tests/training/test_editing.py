"""The studio's changes to FAQ files keep whatever else is in them."""

import openpyxl
import pytest

from bot.content.material import FaqEntry
from tests.helpers import assistant_of, conversation_with, saved, write
from training.editing import changes, entries

TABLE = """Kept by Ann; do not sort
Owner;Question;Answer;Alt question
ann;When do you open?;"At nine, every day of the week.";opening time
bob;"Are you open early?";At nine, every day of the week.;
eve;Where can I park?;"Behind ""the"" shop.";
"""
HOURS = FaqEntry(
    questions=["What are your hours?", "Are you open early?", "hours", "open late?"], answer="At ten; never on Sundays."
)


def faq_of(folder):
    return assistant_of(folder).knowledge.content.faq


def test_a_delimited_table(tmp_path):
    hours, _ = faq_of(write(tmp_path, {"faq/a.csv": TABLE}))
    changes.apply(entries.replace(tmp_path, hours, HOURS, []))
    hours, parking = faq_of(tmp_path)
    assert (hours.questions[0], set(hours.questions), hours.answer) == (
        HOURS.questions[0],
        set(HOURS.questions),
        HOURS.answer,
    )
    lines = (tmp_path / "faq/a.csv").read_text("utf-8-sig").splitlines()
    assert [lines[at] for at in (0, 1, 4)] == [TABLE.splitlines()[at] for at in (0, 1, 4)] and lines[3].startswith(
        "bob;Are you"
    )
    changes.apply(entries.replace(tmp_path, hours, None, []))
    assert faq_of(tmp_path) == [parking]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["question", "answer", "owner"],
        ["When do you open?", "At nine.", "ann"],
        ["Parking?", "Behind.", "=1+1"],
    ):
        book.active.append(row)
    book.active["C2"].comment = openpyxl.comments.Comment("Checked", "Ann")
    hours, _ = faq_of(write(tmp_path, {"faq/a.xlsx": saved(book)}))
    changes.apply(entries.replace(tmp_path, hours, FaqEntry(questions=["Hours?"], answer="=At ten."), []))
    sheet = openpyxl.load_workbook(tmp_path / "faq/a.xlsx").active
    assert (faq_of(tmp_path)[0].answer, sheet["C2"].comment.text, sheet["C3"].value) == ("=At ten.", "Checked", "=1+1")


@pytest.mark.parametrize("by_the_first_release", [False, True])
async def test_a_reworded_entry_keeps_what_it_was_taught(tmp_path, by_the_first_release):
    parking = faq_of(write(tmp_path, {"faq/a.csv": TABLE}))[1]
    if by_the_first_release:
        assistant_of(write(tmp_path, {"skills/studio.csv": "text,intent\nroom for my van?,Where can I park?\n"}))
    else:
        changes.apply(entries.teach(tmp_path, ["room for my van?"], parking))
    bot = assistant_of(write(tmp_path, {"faq/a.csv": TABLE.replace("Where can I park?", "Is there parking?")}))
    assert (await conversation_with(bot).say("room for my van?")).text == parking.answer
