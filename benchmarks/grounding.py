"""The groundedness check against BEGIN's human labels."""

from benchmarks.harness import Context
from bot.answers.grounding import objection
from nlu.tokens import sentences


def begin(context: Context) -> None:
    rows = [line.split("\t") for line in context.sources.lines("qa/begin-wow/wow/begin_test_wow.tsv")[1:]]
    judged = [
        (not any(objection(s.text, passage) for s in sentences(reply)), label.strip() == "Fully attributable")
        for *_, passage, _, reply, label in rows
    ]
    for name, side in (("Passing supported replies", True), ("Stopping unsupported ones", False)):
        agreed = judged.count((side, side))
        print(
            f"{name}: precision {agreed / sum(ours == side for ours, _ in judged):.1%}, recall {agreed / sum(gold == side for _, gold in judged):.1%} of {len(rows)} rows"
        )


PARTS = (begin,)
