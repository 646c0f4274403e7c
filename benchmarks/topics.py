"""Intents and FAQ entries, through the server, with default settings."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.harness import Context, Server, train, write_table
from training.recipes import faq_examples

Labelled = Sequence[Sequence[str]]


def banking(context: Context, split: str, shots: int | None = None) -> list[tuple[str, str]]:
    seen: Counter[str] = Counter()
    rows = (
        (row["text"], row["category"]) for row in context.sources.table(f"intent/banking77/banking_data/{split}.csv")
    )
    return [row for row in rows if seen.update([row[1]]) or not shots or seen[row[1]] <= shots]


def clinc(context: Context, split: str) -> list[list[str]]:
    return list(context.sources.json("intent/clinc150/data/data_full.json")[split])


def _is_sure(reply: dict[str, Any]) -> bool:
    return reply["source"] in ("skill", "faq") and bool(reply.get("sure", True))


def _outcomes(replies: list[tuple[dict[str, Any], bool]]) -> str:
    def outcome(reply: dict[str, Any], right: bool) -> str:
        if reply["source"] in ("skill", "faq"):
            return f"{'sure' if _is_sure(reply) else 'nearest'} and {'right' if right else 'wrong'}"
        return "asked back" if "mean" in reply["text"] else "declined"

    counts = Counter(outcome(*pair) for pair in replies)
    return ", ".join(f"{count / len(replies):.1%} {name}" for name, count in sorted(counts.items(), reverse=True))


def _intents(context: Context, name: str, examples: Labelled, tests: Labelled) -> None:
    write_table(context.scratch / "skills/examples.csv", ("text", "intent"), examples)
    seconds = train(context.scratch)
    tests, strangers = context.some(tests), context.some(clinc(context, "oos_test"))
    with Server(context.scratch) as server:

        def intent(text: str) -> str | None:
            return (server.post("/v1/analyze", text=text, parts=["intent"])["intent"] or {}).get("name")

        right = sum(intent(text) == label for text, label in tests) / len(tests)
        declined = sum(intent(text) is None for text, _ in strangers) / len(strangers)
        replies = [(reply := server.say(text), reply["skill"] == label) for text, label in tests[:300]]
    print(
        f"{name}: {right:.1%} right, {declined:.1%} of out-of-scope declined; built in {seconds:.1f} s. Replies: {_outcomes(replies)}"
    )


def banking_10(context: Context) -> None:
    _intents(context, "BANKING77, 10 examples", banking(context, "train", 10), banking(context, "test"))


def banking_full(context: Context) -> None:
    _intents(context, "BANKING77, full", banking(context, "train"), banking(context, "test"))


def clinc150(context: Context) -> None:
    _intents(context, "CLINC150", clinc(context, "train"), clinc(context, "test"))


def covid(context: Context) -> None:
    table = "qa/covid-faq/data/faqs/faq_covidbert.csv"
    (context.scratch / "faq").mkdir()
    (context.scratch / "faq/faq.csv").write_bytes(context.sources.path(table).read_bytes())
    answers = {(row["question"].strip(), " ".join(row["answer"].split())) for row in context.sources.table(table)}
    pairs = [
        row
        for row in context.sources.table("qa/covid-faq/data/eval_question_similarity_en.csv")
        if row["similar"] == "1"
    ]

    def is_right(question: str, reply: str) -> bool:
        return any(own == question.strip() and " ".join(reply.split()).endswith(answer) for own, answer in answers)

    with Server(context.scratch) as server:
        replies = [(r := server.say(row["question_2"]), is_right(row["question_1"], r["text"])) for row in pairs]
    print(f"covid-faq, {len(pairs)} paraphrases: {_outcomes(replies)}")


def hint3(context: Context) -> None:
    """Real customers' messages. An answer that is not sure counts as declining."""
    train_rows, test_rows = (
        [
            (row["sentence"], row["label"])
            for row in context.sources.table(f"intent/hint3/dataset/v1/{split}/sofmattress_{split}.csv")
        ]
        for split in ("train", "test")
    )
    write_table(context.scratch / "skills/examples.csv", ("text", "intent"), train_rows)
    names = {label for _, label in train_rows}
    with Server(context.scratch) as server:
        replies = [server.say(text) for text, _ in test_rows]
    said = [r["skill"] if _is_sure(r) and r["skill"] in names else "NO_NODES_DETECTED" for r in replies]
    right = [own == label for own, (_, label) in zip(said, test_rows, strict=True)]
    sure = [is_right for own, is_right in zip(said, right, strict=True) if own in names]
    print(
        f"HINT3, {len(right)} messages: {sum(right) / len(right):.1%} right or rightly declined; {sum(sure) / len(sure):.1%} of sure answers right"
    )


def small_faqs(context: Context) -> None:
    reworded, unanswered = [], []
    for number, faq in enumerate(faq_examples.written(Path(__file__).with_name("faqs.toml"))):
        folder = context.scratch / str(number)
        rows = [(entry.questions[0], entry.answer) for entry, _ in faq.subjects]
        write_table(folder / "faq/faq.csv", ("question", "answer"), rows)
        with Server(folder) as server:
            reworded += [(r := server.say(t), r["text"].endswith(e.answer)) for e, texts in faq.subjects for t in texts]
            unanswered += [(server.say(text), False) for text in faq.unanswered]
    print(f"Small FAQs, {len(reworded)} rewordings: {_outcomes(reworded)}")
    print(f"Small FAQs, {len(unanswered)} questions that they do not answer: {_outcomes(unanswered)}")


PARTS = (banking_10, banking_full, clinc150, covid, hint3, small_faqs)
