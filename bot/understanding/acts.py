"""Reads what a message does in the conversation, given what the bot said last."""

import functools
from contextlib import suppress

from bot import builtin
from bot.content import checks
from bot.content.prompts import AGENT, consent_prompt, last_words
from bot.content.wording import Wording
from bot.dialogue.acts import COURTESIES, Acts
from models.calibration import log_odds
from models.network import TextNetwork, Unavailable
from models.pairs import pair_model, sigmoid
from nlu.analysis import is_english
from nlu.tokens import plain, sentences

_BUTTONS = ("yes", "no", "cancel", "restart", "skip", "person", "more")  # each is a built-in sentence and an act
_CERTAIN = 0.995  # of a yes that only the small network has heard
_SECONDED = 0.85  # the larger network's chance of a yes that the small one finds plain
_CONSENT, _POSSIBLE = 0.9, 0.3  # of a yes by this network and the checker together, and by this one alone
_FAINT = 0.005  # a chance below which the checker is not asked
_OPENING, _CLOSING = 500, 300  # characters that are read of a long message


@functools.cache
def _phrases(language: str) -> dict[str, str]:
    """English and the conversation's language, and a courtesy in any."""
    return {
        plain(phrase): act
        for code in builtin.LANGUAGES
        for act, listed in builtin.phrases(code)["acts"].items()
        for phrase in listed.split("|")
        if code in ("en", language) or act in COURTESIES
    }


def literal_act(text: str, language: str) -> str | None:
    """The act that the whole message spells. "Yes?" and "ok..." are left to the model."""
    act = _phrases(language).get(plain(text))
    is_hedged = act == "yes" and not all(char.isalpha() or char in " !'’👍" for char in text.strip().removesuffix("."))
    return None if is_hedged else act


def _jointly(chance: float, checkers_log_odds: float) -> float:
    """The two networks err in different places, so their mean is better than either."""
    return float(sigmoid((log_odds(chance, 1e-5) + checkers_log_odds) / 2))


class ActReader:
    def __init__(self, is_multilingual: bool, network: TextNetwork | None) -> None:
        self.model_name = "acts-multilingual" if is_multilingual else "acts"
        self._network = network

    def literal(self, text: str, say: Wording) -> Acts | None:
        act = next((key for key in _BUTTONS if text.strip() == say(key)), None) or literal_act(text, say.language)
        return Acts({act: 1.0}, is_literal=True) if act else None

    def __call__(self, asked: str, text: str) -> Acts:
        if len(text) > _OPENING + _CLOSING:
            text = f"{text[:_OPENING]} … {text[-_CLOSING:]}"
        chances = self._chances(last_words(asked), text)
        if alarms := [act for act in ("crisis", "person") if chances[act] >= _FAINT]:
            chances |= self._alarms(alarms, chances, asked, text)
        return Acts(chances)

    def _alarms(self, alarms: list[str], chances: dict[str, float], asked: str, text: str) -> dict[str, float]:
        """They must show in the user's own words, whatever the bot has said."""
        alone = self._chances("", text) if asked else chances
        found = {act: min(chances[act], alone[act]) for act in alarms}
        if not is_english(text):
            return found
        second = checks.check(checks.of_message("", text))
        return {act: _jointly(chance, second[act]) for act, chance in found.items()}

    def _chances(self, asked: str, text: str) -> dict[str, float]:
        model = pair_model(self.model_name)
        return dict(zip(model.outputs, sigmoid(model.read(asked, text).logits[0]).tolist(), strict=True))

    def claims(self, reply: str) -> float:
        """The chance that an agent's reply says that something was done, promised or looked up."""
        return max((self._claim(sentence.text) for sentence in sentences(reply)), default=0.0)

    def _claim(self, sentence: str) -> float:
        sentence = sentence[:_OPENING]
        chance = self._chances(AGENT, sentence)["claim"]
        if not _FAINT < chance < 1 - _FAINT or not is_english(sentence):
            return chance
        return _jointly(chance, checks.check(checks.of_agent(sentence))["claim"])

    def is_contradicted(self, asked: str, text: str, acts: Acts) -> bool:
        """Whether, read as a statement, it points the other way, as "I can see numbers" does to "is the display lit?"."""
        if acts.is_literal or not (is_english(asked) and is_english(text)):
            return False
        found = checks.check(checks.of_question(text[:_OPENING], asked))
        agreeing = checks.check(checks.of_message(asked, text[:_OPENING]))["consent"]
        leans_yes = found["yes"] - found["no"] + agreeing > 0
        return leans_yes != acts.answer

    def consents(self, asked: str, text: str, acts: Acts) -> bool:
        """Short of a listed yes, two networks must hear one: this, and the checker or, outside English, the generator."""
        if acts.is_literal:
            return acts.is_plain_yes
        if len(text) > _OPENING or acts.unreserved_yes < _POSSIBLE:
            return False
        if is_english(asked) and is_english(text):
            return _jointly(acts.unreserved_yes, checks.check(checks.of_message(asked, text))["consent"]) >= _CONSENT
        if self._network and acts.is_plain_yes:
            with suppress(Unavailable):
                return bool(sigmoid(self._network.log_odds([consent_prompt(asked, text)])[0]) >= _SECONDED)
        return acts.is_plain_yes and acts["yes"] >= _CERTAIN
