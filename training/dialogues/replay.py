"""How like the agents' replies the bot's are, on dialogues that it has not learned from."""

import asyncio
import time
from collections.abc import AsyncGenerator, Iterator, Sequence
from pathlib import Path

from bot.answers.generators import Question, stock_network
from bot.content.material import Content, LoggedTurn, with_stand_ins
from bot.content.prompts import HISTORY_TURNS, chat_prompt
from bot.content.settings import Settings
from bot.dialogue.plans import Chat, Outcome
from bot.dialogue.state import Reply, State, Writer
from bot.retrieval.knowledge import Knowledge
from bot.runtime.assistant import Assistant
from bot.runtime.conversation import Conversation
from models.encoder import sentence_encoder
from models.networks.seq2seq import Seq2Seq
from models.ngram import NgramModel
from models.vocabulary import Vocabulary
from training import seq2seq
from training.text_cache import TextCache

Dialogues = Sequence[list[LoggedTurn]]
_MOST_TURNS = 60


class NetworkOnTrial:
    """A generator that only chats, straight from torch."""

    writer: Writer = "transformer"

    def __init__(self, network: Seq2Seq, vocabulary: Vocabulary, is_taught: bool, settings: Settings) -> None:
        self._network, self._vocabulary, self.is_taught = network, vocabulary, is_taught
        self.stock_network = stock_network(settings.generator)  # never loaded

    def load(self) -> None:
        """It is loaded already."""

    async def answer(self, question: Question) -> str:
        return ""

    async def summary(self, text: str) -> str:
        return ""

    async def chat(self, chat: Chat, drafts: NgramModel) -> AsyncGenerator[str, None]:
        prompt = chat_prompt(chat.message, chat.history, chat.name, chat.mood)
        yield seq2seq.replies(self._network, self._vocabulary, [prompt])[0]


def with_dialogues(content: Content, dialogues: Dialogues) -> Content:
    fields = {name: getattr(content, name) for name in Content.model_fields}
    return Content.model_validate(fields | {"dialogues": dialogues, "passages": []})


class Replay:
    def __init__(self, folder: Path, settings: Settings, learned: Content, held_out: Dialogues) -> None:
        self._folder, self._settings, self._held_out = folder, settings, held_out
        self._knowledge = Knowledge.fit(learned, TextCache(folder, learned.encoder))

    def _turns(self) -> Iterator[tuple[State, LoggedTurn]]:
        for dialogue in self._held_out:
            for at, turn in enumerate(dialogue):
                before = [(with_stand_ins(own.message), own.reply) for own in dialogue[:at]]
                last = Reply(text=before[-1][1], source="chat") if before else None
                if turn.reply:
                    yield State(dialogue=before, history=before[-HISTORY_TURNS:], last=last), turn

    def likenesses(self, network: Seq2Seq, vocabulary: Vocabulary, is_taught: bool, seconds: float) -> list[float]:
        """The cosine between the bot's reply and the agent's, for as many turns as there is time for."""
        generator = NetworkOnTrial(network, vocabulary, is_taught, self._settings)
        conversation = Conversation(Assistant(self._folder, self._settings, self._knowledge, generator))
        conversation.pretended = Outcome()
        encoder, deadline, found = sentence_encoder(self._knowledge.content.encoder), time.monotonic() + seconds, []
        for state, turn in self._turns():
            conversation.state = state
            reply = asyncio.run(conversation.say(with_stand_ins(turn.message)))
            found.append(float(encoder.encode(reply.text).vector @ encoder.encode(turn.reply).vector))
            if len(found) <= 3:
                print(f"  User: {turn.message}\n   Bot: {reply.text}", flush=True)
            if len(found) == _MOST_TURNS or time.monotonic() > deadline:
                break
        return found
