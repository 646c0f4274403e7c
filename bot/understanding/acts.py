"""Reads what a message does in the conversation, given what the bot said last."""

import functools
from contextlib import suppress

from bot import builtin
from bot.content.prompts import AGENT, consent_prompt, last_words
from bot.content.wording import Wording
from bot.dialogue.acts import COURTESIES, PLAIN, Acts
from models.network import TextNetwork, Unavailable
from models.pairs import pair_model, sigmoid
from nlu.tokens import plain, sentences, stems, words

_BUTTONS = ("yes", "no", "cancel", "restart", "skip", "person", "more")  # each is a built-in sentence and an act
_CERTAIN = 0.995  # of a yes that only the small network has heard
_SECONDED = 0.85  # the larger network's chance of a yes that the small one finds plain
_BARE_ORDER = 3  # words, at most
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


def _may_name_another_action(asked: str, text: str) -> bool:
    """It has words that the question lacks, and no yes among them. The networks hear any bare order as agreement."""
    if len(words(text)) > _BARE_ORDER:
        return False
    said = f" {plain(text)} "
    yeses = (phrase for code in builtin.LANGUAGES for phrase, act in _phrases(code).items() if act == "yes")
    return not set(stems(text)).issubset(stems(asked)) and not any(f" {phrase} " in said for phrase in yeses)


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
        if asked and (alarms := [act for act in ("crisis", "person") if act in Acts(chances)]):
            alone = self._chances("", text)  # they must show in the user's own words, whatever the bot has said
            chances |= {act: min(chances[act], alone[act]) for act in alarms}
        if any(chances[act] >= PLAIN for act in ("goodbye", "value")) and chances["person"] < 0.5:
            chances["person"] = 0.0  # a faint wish is heeded only where the message is not plainly something else
        return Acts(chances)

    def _chances(self, asked: str, text: str) -> dict[str, float]:
        model = pair_model(self.model_name)
        return dict(zip(model.outputs, sigmoid(model.read(asked, text).logits[0]).tolist(), strict=True))

    def claims(self, reply: str) -> float:
        """The chance that an agent's reply says that something was done, promised or looked up."""
        return max((self(AGENT, sentence.text)["claim"] for sentence in sentences(reply)), default=0.0)

    def consents(self, asked: str, text: str, acts: Acts) -> bool:
        """Short of a listed yes, both networks must hear one, where the larger is running."""
        if not acts.is_plain_yes or len(text) > _OPENING:
            return False
        if acts.is_literal:
            return True
        if _may_name_another_action(asked, text):
            return False
        if self._network:
            with suppress(Unavailable):
                return bool(sigmoid(self._network.log_odds([consent_prompt(asked, text)])[0]) >= _SECONDED)
        return acts["yes"] >= _CERTAIN
