import csv
import json
import shutil

import pytest

from bot.content.settings import GeneratorSettings
from bot.tools.translation import Translator, is_faithful
from models.errors import ChinwagError
from tests.helpers import FAQ, assistant_of, conversation_with, local_site, play, run_command, write

TABLE = """examples = ["book a table", "I want to reserve a table"]
confirm = "A table for {people}, {area}?"
reply = "Booked for {people}."
[slots.people]
type = "number"
ask = "For how many people?"
[slots.area]
type = "choice"
choices = ["inside", "terrace"]
ask = "Inside or on the terrace?"
"""
SPANISH = """original;translation
At nine every day.;A las nueve todos los días.
For how many people?;¿Para cuántas personas?
Inside or on the terrace?;¿Dentro o en la terraza?
inside;dentro
terrace;terraza
A table for {people}, {area}?;¿Una mesa para {people}, {area}?
Booked for {people}.;Reservado para {people}.
"""


async def test_a_translated_bot_answers_in_each_users_language(tmp_path):
    files = {"faq/a.csv": FAQ, "skills/table.toml": TABLE, "translations/es.csv": SPANISH}
    await play(
        assistant_of(write(tmp_path, files)),
        """
        # An English entry, with and without a translation
        User: ¿A qué hora abren ustedes?
        Bot: A las nueve todos los días.
        User: ¿Dónde puedo aparcar el coche?
        Bot: Behind the shop.
        User: and what time do you open on Mondays?
        Bot: At nine every day.
        # A form
        User: Quiero reservar una mesa
        Bot: ¿Para cuántas personas?
        User: somos cuatro
        Bot: ¿Dentro o en la terraza?
        User: en la terraza
        Bot: ¿Una mesa para 4, terraza?
        User: sí
        Bot: Reservado para 4.
        Check: people=4 area=terrace
        # A language that it does not speak
        User: Wo kann ich mein Auto parken?
        Bot: Englisch oder Spanisch
        Check: source=unknown
        User: Dove posso parcheggiare la macchina?
        Bot: I can only chat in English or Spanish
        """,
    )


async def test_entries_written_in_two_languages_are_paired(tmp_path):
    french = "question,answer\nQuand ouvrez-vous ?,À neuf heures tous les jours.\nOù puis-je me garer ?,Derrière le magasin.\n"
    await play(
        assistant_of(write(tmp_path, {"faq/en.csv": FAQ, "faq/fr.csv": french})),
        """
        User: Est-ce qu'il y a un parking pour ma voiture ?
        Bot: Derrière le magasin.
        # English
        User: is there somewhere to park my car?
        Bot: Behind the shop.
        """,
    )


async def test_a_german_bot_needs_no_setting(tmp_path, generator):
    files = {
        "faq/faq.csv": "Frage;Antwort\nWann haben Sie geöffnet?;Wir haben täglich ab neun Uhr geöffnet.",
        "docs/versand.md": "# Versand\nDer Versand kostet vier Euro. Die Lieferung dauert drei Werktage.",
    }
    await play(
        assistant_of(write(tmp_path, files), generator),
        """
        User: Wie sind die Öffnungszeiten?
        Bot: ab neun Uhr
        User: Wie lange dauert die Lieferung?
        Bot: drei Werktage
        Check: source=document writer=quote
        User: Wer hat die letzte Fußballweltmeisterschaft gewonnen?
        Check: source=unknown
        Not: know
        """,
    )


async def test_translation_keeps_numbers_names_addresses_and_layout():
    text = (
        "# Delivery\n\n- Write to Zoë Müller at help@example.com or 12 Mill Lane.\n- It costs £4.50 for {count} items."
    )
    translator = Translator(GeneratorSettings())
    for language, word in (("fr", "coûte"), ("de", "kostet")):
        ((written, kept),) = await translator.translate([text], language)
        assert not kept and word in written and written.count("\n- ") == 2
        assert all(part in written for part in ("Zoë Müller", "help@example.com", "12 Mill Lane", "{count}", "50"))
    with pytest.raises(ChinwagError, match=r"not from French to English.*openai"):
        await translator.translate(["Nous sommes ouverts tous les jours de la semaine."], "en")


@pytest.mark.parametrize(
    ("written", "passes"),
    [
        ("Ann paie 1 200 € à 17 h 30.", True),
        ("Ann paie 1 300 € à 17 h 30.", False),
        ("Ann paie 1 200 € à 5 h 30.", False),
        ("Ann paie 1 200 $ à 17 h 30.", False),
        ("Jo paie 1 200 € à 17 h 30.", False),
    ],
)
def test_the_check_on_a_translation(written, passes):
    assert is_faithful("Ann pays €1,200 at 5:30pm.", written, ["Ann"]) == passes


async def test_the_openai_back_end_widens_the_pairs_under_the_same_check():
    def respond(request):
        text = "Abrimos a las 9." if "open" in request.body["messages"][1]["content"] else "Cuesta 7 euros."
        chunk = json.dumps({"choices": [{"delta": {"content": text}, "finish_reason": "stop"}]})
        return 200, "text/event-stream", [f"data: {chunk}\n\ndata: [DONE]\n\n".encode()]

    with local_site(respond) as (url, _):
        translator = Translator(GeneratorSettings(backend="openai", url=url))
        (found,) = await translator.translate(["We open at 9. It costs 5 euros."], "es")
    assert found == ("Abrimos a las 9. It costs 5 euros.", ["It costs 5 euros."])


async def test_a_draft_is_used_only_once_its_author_has_moved_it(tmp_path):
    write(tmp_path, {"faq/a.csv": FAQ, "skills/table.toml": TABLE, "config.toml": '[bot]\nlanguages = ["en", "fr"]'})
    assert "Drafted" in run_command("translate", "--draft", "--to", "fr", "--bot", tmp_path).stdout
    assert "may hold your edits" in run_command("translate", "--draft", "--to", "fr", "--bot", tmp_path).stderr
    rows = csv.DictReader((tmp_path / "drafts/fr.csv").read_text("utf-8-sig").splitlines())
    drafted = {row["original"]: row["translation"] for row in rows}["Behind the shop."]
    question = "Où est-ce que je peux me garer ?"
    assert (await conversation_with(assistant_of(tmp_path)).say(question)).text == "Behind the shop." != drafted
    shutil.move(tmp_path / "drafts", tmp_path / "translations")
    assert (await conversation_with(assistant_of(tmp_path)).say(question)).text == drafted
