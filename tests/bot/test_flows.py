import pytest

from models.errors import ChinwagError
from tests.helpers import FAQ, assistant_of, play, write

ROUTER = """examples = ["my router is not working"]
[steps.light]
ask = "Is the light on?"
yes = "colour"
no = "plug"
[steps.plug]
say = "Plug it in."
next = "light"
[steps.colour]
ask = "Is it green or red?"
answers = { green = "staff", red = "account" }
[steps.account]
ask = "What is your account number?"
type = "number"
action = "outage"
branches = [{ when = { is_down = true }, go = "wait" }]
next = "reset"
[steps.wait]
say = "Line {account} is down. We are mending it."
[steps.reset]
confirm = "Shall I reset the line?"
action = "reset"
next = "end"
[steps.staff]
say = "That needs an engineer."
person = true
"""
MENU = """examples = ["what is the soup today?"]
reply = "Leek. Would you like the recipe?"
[steps.recipe]
optional = true
yes = "tell"
on = { router = "busy" }
[steps.tell]
say = "Boil leeks."
[steps.busy]
say = "Soup first."
"""
FILES = {
    "faq/faq.csv": FAQ,
    "config.toml": "[handoff]\nenabled = true",
    "skills/router.toml": ROUTER,
    "skills/soup.toml": MENU,
    "actions.py": "def outage(slots):\n    return {'slots': {'is_down': slots['account'] == 7}}\ndef reset(slots):\n    return 'Reset.'\n",
}
START = "User: my router is not working\nBot: Is the light on?\n"


@pytest.fixture(scope="module")
def bot(tmp_path_factory):
    return assistant_of(write(tmp_path_factory.mktemp("flows"), FILES))


@pytest.mark.parametrize(
    "script",
    [
        "User: no\nBot: Plug it in. Is the light on?\nUser: it is now\nBot: green or red",
        "User: yes\nUser: it's red\nUser: 7\nBot: Line 7 is down\nCheck: skill=router asking=-",
        "User: yes\nUser: red\nUser: 8\nBot: Shall I reset\nUser: ok, but will I lose my settings?\nNot: Reset.\nUser: yes\nBot: Reset.",
        "User: yes\nUser: red\nUser: 8\nUser: no\nNot: Reset.\nCheck: asking=-",
        "User: yes\nUser: green\nBot: That needs an engineer. I've asked a person\nUser: hello?\nCheck: source=human",
        "User: yes\nUser: where can I park?\nBot: Behind the shop\nBot: green or red\nUser: red\nCheck: asking=account",
        "User: yes\nUser: go back\nBot: Is the light on?\nUser: no\nBot: Plug it in",
        "User: yes\nUser: red\nUser: start over\nBot: Is the light on?",
        "User: yes\nUser: never mind\nCheck: asking=-\nUser: red\nNot: account",
        "User: banana\nBot: Is the light on?",
    ],
)
async def test_a_troubleshooting_tree(bot, script):
    await play(bot, START + script)


async def test_a_reply_that_counts_only_right_after_a_skill(bot):
    await play(
        bot,
        """User: what is the soup today?
        User: yes please
        Bot: Boil leeks.
        # any other message is answered afresh, and ends it
        User: what is the soup today?
        User: where can I park?
        Check: source=faq asking=-
        User: yes
        Not: Boil
        # another skill's message
        User: what is the soup today?
        User: my router is not working
        Bot: Soup first.""",
    )


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('no = "plug"', 'no = "plugg"', "steps.light: there is no step or skill plugg. Did you mean plug?"),
        ('no = "plug"', "", "steps.light: a no leads nowhere"),
        ('next = "reset"', "", "steps.account: where no branch fits, it leads nowhere"),
        ('next = "light"', 'next = "plug"', "steps.plug: it would go round for ever"),
        ('green = "staff"', 'green = "wait"', "steps.staff: no step leads to it"),
        ('action = "reset"', 'action = "rest"', "has no function rest"),
    ],
)
def test_the_build_names_a_step_that_leads_nowhere(tmp_path, old, new, fault):
    with pytest.raises(ChinwagError) as error:
        assistant_of(write(tmp_path, FILES | {"skills/router.toml": ROUTER.replace(old, new)}))
    assert fault in str(error.value)


async def test_a_step_whose_yes_runs_an_action_takes_only_a_plain_one(tmp_path):
    flow = 'examples = ["my line is dead"]\n[steps.offer]\nask = "Shall I reset the line?"\nyes = "reset"\nno = "end"\n[steps.reset]\naction = "reset"\nnext = "end"'
    bot = assistant_of(write(tmp_path, {"skills/line.toml": flow, "actions.py": FILES["actions.py"]}))
    for text in ("yes, does that wipe my settings?", "yes but not before six"):
        await play(bot, f"User: my line is dead\nUser: {text}\nNot: Reset.\nUser: yes please do\nBot: Reset.")


async def test_an_answer_that_is_only_described_is_not_guessed(tmp_path):
    flow = """examples = ["my washer is broken"]
    [steps.display]
    ask = "Does the display light up?"
    yes = "fault"
    no = "plug"
    [steps.plug]
    say = "Plug it in."
    [steps.fault]
    ask = "Is it leaking, noisy or not draining?"
    answers = { leaking = "hose", noisy = "end", "not draining" = "end" }
    [steps.hose]
    say = "Tighten the hose."
    """
    await play(
        assistant_of(write(tmp_path, {"skills/washer.toml": flow})),
        """User: my washer is broken
        User: I can see numbers on it
        Not: Plug it in
        User: yes
        User: water is coming out from underneath
        Not: Tighten
        User: yes
        Bot: Tighten the hose.""",
    )
