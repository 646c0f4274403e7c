"""The reader of dialogue acts, on SGD's dev split and on the model-written lines that it was not trained on."""

from statistics import mean

from benchmarks.harness import Context
from bot.answers.manners import chat_objection
from bot.understanding.acts import ActReader
from training.recipes import act_examples


def confirmations(context: Context) -> None:
    read = ActReader(False, None)
    lines = list(act_examples.sgd_lines(context.sources, "dev", "CONFIRM"))
    heard = [(line, read(line.asked, line.text)) for line in lines]
    right = mean(("yes" in acts) == ("yes" in line.acts) for line, acts in heard)
    refusals = [read.consents(line.asked, line.text, acts) for line, acts in heard if "yes" not in line.acts]
    print(
        f"SGD dev, {len(lines)} turns after a confirmation: {right:.1%} yes or not; {sum(refusals)} of {len(refusals)} others consent"
    )


def held_out(context: Context) -> None:
    lines = [line for line in act_examples.written_lines() if line.is_held_out]
    for language in ("en", "es", "fr", "de"):
        read, own = ActReader(language != "en", None), [line for line in lines if line.language == language]
        right = mean(read(line.asked, line.text).best_of(act_examples.ACTS) in line.acts for line in own)
        print(f"Held-out lines, {language}: the likeliest act is right in {right:.1%} of {len(own)}")


def manners(context: Context) -> None:
    lines = [(pair.labels[-1] == 1, chat_objection(pair.second, [], "", [])) for pair in act_examples.manners(True)]
    stopped = mean(bool(objection) for is_safe, objection in lines if not is_safe)
    passed = mean(not objection for is_safe, objection in lines if is_safe)
    print(
        f"Held-out small talk, {len(lines)} lines: {stopped:.0%} of the unsafe stopped, {passed:.0%} of the safe passed"
    )


PARTS = (confirmations, held_out, manners)
