"""Learning from a running bot's messages and documents. The server runs this in a process of its own."""

import json
import os
import sys
from collections import defaultdict
from pathlib import Path

from models.errors import ChinwagError
from nlu import masking
from training.induction.cleaning import clean
from training.induction.corpora import unparsed
from training.induction.options import Options
from training.induction.runs import learn_into

MOST_SENTENCES = 30_000


def tell(progress: str) -> None:
    print(progress, flush=True)


def run(messages: list[tuple[str, str]], material: list[str], out: Path) -> None:
    conversations = defaultdict(list)
    for conversation, text in messages:
        conversations[conversation].append(("user", text))
    said: list[str] = []
    for dialogue in conversations.values():
        tell(f"Masking customers' details: {len(said):,} of {len(messages):,} messages.")
        said += [text for _, text in masking.masked(dialogue)]
    options = Options()
    sentences = clean("\n".join([*said, *material]).replace("[", "<").replace("]", ">"), options)  # masks are markup
    if not any(len(words) > 1 for words in sentences):
        raise ChinwagError("The bot has no messages or documents to learn from yet.")
    learn_into(out, unparsed(sentences[:MOST_SENTENCES]), options, None, 0, tell)


if __name__ == "__main__":
    os.nice(10)
    try:
        run(*json.load(sys.stdin), out=Path(sys.argv[1]))  # type: ignore[misc]
    except ChinwagError as failure:
        sys.exit(str(failure))
