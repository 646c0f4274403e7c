"""Past conversations, masked and cut into turns."""

import functools
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel
from tqdm import tqdm

from bot import builtin
from bot.content.material import with_stand_ins
from bot.dialogue.acts import PLAIN
from bot.understanding.acts import ActReader
from models.text import read_text
from nlu import masking
from nlu.analysis import is_english
from training.readers import whatsapp
from training.readers.dialogues import read_dialogues

APPROVED = "approved"
_OPENING_TURNS = 6


class Log(BaseModel):
    turns: list[tuple[str, str]]  # a message and its reply
    claims: list[float]  # for each reply, the chance that it says that something was done or looked up
    identity: str  # the same for copies of one conversation, and for all of one customer's
    is_approved: bool


def read_logs(path: Path, staff: Sequence[str], is_approved: bool) -> list[Log]:
    is_one_customer = path.suffix.lower() == ".txt" and whatsapp.is_export(read_text(path))
    dialogues, seen, logs = read_dialogues(path, staff), Counter[str](), []
    is_multilingual = not is_english(" ".join(text for own in dialogues[:20] for _, text in own))
    read = ActReader(is_multilingual, None)
    claim = functools.cache(lambda reply: read.claims(with_stand_ins(reply)))

    def claims(turns: list[tuple[str, str]]) -> Iterator[float]:
        """A doubtful reply that the customer answers with a value was a request for it."""
        for (_, reply), (answer, _) in zip(turns, [*turns[1:], ("", "")], strict=True):
            is_doubtful = answer and 1 - PLAIN < claim(reply) < PLAIN
            yield 0.0 if is_doubtful and read(reply, with_stand_ins(answer))["value"] >= 0.5 else claim(reply)

    for dialogue in tqdm(dialogues, f"Masking {path.name}", delay=2, unit="dialogue"):
        opening = repr((next(filter(None, dialogues)) if is_one_customer else dialogue)[:_OPENING_TURNS])
        seen[opening] += not is_one_customer
        identity = hashlib.sha256(f"{opening} {seen[opening]}".encode(errors="replace")).hexdigest()[:16]
        # The owner's own phone number, in a reply that they have read, is no customer's detail.
        masked = masking.masked(dialogue, ("user",) if is_approved else ("user", "bot"), builtin.greetings())
        if turns := list(_turns(masked)):
            logs.append(Log(turns=turns, claims=list(claims(turns)), identity=identity, is_approved=is_approved))
    return logs


def _turns(dialogue: masking.Dialogue) -> Iterator[tuple[str, str]]:
    message = ""
    for role, said in dialogue:
        if role == "user":
            message = f"{message} {said}".strip()
        elif message:
            yield message, masking.without_address(said)
            message = ""
