"""How much of a section is shown, given what the judge marked."""

from bot.answers.excerpts import excerpt
from bot.dialogue.plans import Cite
from training.recipes.subjects import passages_from

FILLER = "This sentence is only here to make the section a long one. " * 14
STEPS = "\n".join(
    f"{at}. Turn the brass screw number {at} until it stops, and then check that it holds." for at in range(1, 16)
)


def shown(markdown, kind, *marked):
    passages = passages_from(markdown, "a.md")
    number = next(at for at, passage in enumerate(passages) if marked[0] in passage.text)
    evidence = tuple(float(any(text in part.text for text in marked)) for part in passages[number].parts)
    return passages, excerpt(passages, Cite(number, "a question", kind, evidence))


def test_a_fact_comes_with_its_condition_and_what_its_pronoun_means():
    page = "We open daily. The sauna is upstairs. It costs £4. Members pay nothing. Towels are blue."
    assert shown(page, "fact", "£4", "Members")[1].text == "The sauna is upstairs. It costs £4. Members pay nothing."


def test_a_row_names_its_columns():
    assert (
        shown("| Boat | Day |\n|-|-|\n| Kayak | £35 |\n| Canoe | £48 |", "fact", "Canoe")[1].text
        == "Boat: Canoe, Day: £48."
    )


def test_a_procedure_is_whole_wherever_the_judge_entered_it():
    passages, found = shown(f"{FILLER}\n\nTo level it:\n\n{STEPS}\n\n{FILLER}", "howto", "number 14 ")
    assert found.text == f"To level it:\n\n{STEPS}"
    assert len(found.passages) > 1 and passages[found.passages[0]].text.count("number 14 ")


def test_steps_keep_their_code_and_links_and_go_on_past_a_note():
    steps = "1. Open [the panel](https://a.example/).\n2. Run `go`:\n   ```\n   go now\n   ```\n\nMind the gap.\n\n3. Close it."
    assert shown(f"{steps}\n\n{FILLER * 3}", "howto", "Open")[1].text == steps


def test_a_step_that_goes_on_in_prose_is_given_whole():
    page = f"1. Open the file.\n\n{FILLER}\n\nThen restart the server."
    assert shown(page, "howto", "Open")[1].text.endswith("Then restart the server.")


def test_a_long_section_is_given_in_parts_that_lose_nothing():
    page = "\n\n".join(f"Paragraph {at} has a few words in it, and then a few more." for at in range(40))
    passages, found = shown(page, "broad", "Paragraph 0 ")
    texts = [found.text]
    assert found.is_unfinished and len(found.text.split()) < 150
    while found.rest:
        found = excerpt(passages, Cite(found.rest.passage, part=found.rest.part))
        texts.append(found.text)
    assert "\n\n".join(texts) == page


def test_a_bare_introduction_goes_on_into_its_subsection():
    found = shown("# Export\n\nYou can export.\n\n## As CSV\n\n1. Click Export.", "howto", "You can")[1]
    assert found.text == "You can export.\n\n**As CSV**\n\n1. Click Export."


def test_only_the_likely_rows_of_a_long_table_are_shown():
    rows = "".join(f"| Command {at} | Ctrl-{at} | Does the thing that is numbered {at} |\n" for at in range(40))
    text = shown(f"| Action | Key | Note |\n|-|-|-|\n{rows}", "howto", "Ctrl-27,")[1].text
    assert "Key: Ctrl-27" in text and text.count("Action:") == 3
