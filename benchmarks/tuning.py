"""`chinwag train --generator` on 200 SGD dialogues, judged on 100 others and on document answers."""

import json
import random

from benchmarks.documents import found_share, squad_bot
from benchmarks.harness import Context, Server, train
from bot.answers.generators import tuned
from bot.content.settings import GeneratorSettings
from training import masking, seq2seq, tuning


def sgd(context: Context) -> None:
    dialogues = [
        [("user" if turn["speaker"] == "USER" else "bot", turn["utterance"]) for turn in dialogue["turns"]]
        for path in context.sources.paths("dialogue/sgd/train/dialogues*")
        for dialogue in json.loads(path.read_bytes())
    ]
    random.Random(0).shuffle(dialogues)
    folder = context.scratch
    answerable = context.some([asked for asked in squad_bot(context, folder) if asked.answers], 400)
    (folder / "dialogues").mkdir()
    lines = ({"messages": [{"role": role, "content": text} for role, text in dialogue]} for dialogue in dialogues[:200])
    (folder / "dialogues/sgd.jsonl").write_text("\n".join(map(json.dumps, lines)))
    others = [
        tuning.example_of(exchange) for dialogue in dialogues[200:300] for exchange in masking.exchanges(dialogue)
    ]
    for label, options in (("Before", []), ("After", ["--generator"])):
        seconds = train(folder, *options)
        network, vocabulary = tuning.load_generator(GeneratorSettings().model, tuned(folder))
        perplexity = seq2seq.perplexity(seq2seq.prepare(network), seq2seq.encode(others, vocabulary))
        with Server(folder) as server:
            print(
                f"{label} ({seconds:.0f} s): perplexity {perplexity:.2f}; {found_share(server, answerable):.1%} of {len(answerable)} answers found",
                flush=True,
            )


PARTS = (sgd,)
