"""Plain sentences of many kinds, for a teacher model to label."""

import random
import re
from collections.abc import Iterable, Sequence

import torch
from tqdm import trange

from nlu.tokens import sentences
from training import loop
from training.recipes.heads import joined
from training.recipes.sources import Sources
from training.recipes.syntax import treebank

AUTHOR = "openai-community/gpt2"
_BUSINESSES = """restaurant|restaurant|restaurant|diner|pizza place|sushi bar|Mexican restaurant|cafe|bakery|bar|buffet|hotel
hair salon|nail salon|auto shop|car dealer|dentist|clinic|vet|gym|store|moving company|plumber|landlord|airline|theater"""


def _split(texts: Iterable[str]) -> list[str]:
    return sorted({found.text for text in texts for found in sentences(text) if re.search("[a-z]{2}", found.text)})


def reviews(sources: Sources, labelled_too: bool = True) -> list[str]:
    """Of hotels and restaurants, and with `labelled_too` those in the corpus of names."""
    businesses = [b for kind in sources.json("qa/dstc11-reviews/data/knowledge.json").values() for b in kind.values()]
    found = [
        text for b in businesses for review in b.get("reviews", {}).values() for text in review["sentences"].values()
    ]
    if labelled_too:
        web = sources.path("ner/uner-ewt/en_ewt-ud-train.iob2").read_text("utf-8")
        found += re.findall(r"# sent_id = (?:reviews|answers).*\n(?:# new.*\n)?# text = (.*)", web)
    return sorted(set(found))


def comments(sources: Sources) -> list[str]:
    lines = sources.lines("sentiment/goemotions/data/original/train.tsv")
    return [line.split("\t")[0].replace("[NAME]", "Sam") for line in lines]


def conversations(sources: Sources) -> list[str]:
    topical = sources.json("dialogue/topical-chat/conversations/valid_rare.json").values()
    turns = [turn["message"] for dialogue in topical for turn in dialogue["content"]]
    for path in sources.paths("dialogue/sgd/train/dialogues*"):
        turns += [t["utterance"] for d in sources.json(str(path.relative_to(sources.folder))) for t in d["turns"]]
    return _split(turns)


def prose(sources: Sources) -> list[str]:
    return [joined(tree.leaves())[0] for name in ("gum", "masc") for tree in treebank(sources, name)]


def requests(sources: Sources) -> list[str]:
    return [text for text, _ in sources.json("intent/clinc150/data/data_full.json")["train"] if "thank" not in text]


def facts(sources: Sources) -> list[str]:
    return [s for item in sources.json("qa/selqa/ass/selqa-ass-dev.json") for s in item["candidates"] if len(s) < 200]


@torch.no_grad()
def imagined_reviews(opinions: Sequence[tuple[str, int]], batches: int = 32) -> list[str]:
    """Model-written: a language model carries on reviews that start with two of the `opinions`."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    torch.manual_seed(0)
    chance, texts = random.Random(0), []
    tokenizer = AutoTokenizer.from_pretrained(AUTHOR, padding_side="left", pad_token="<|endoftext|>")
    precision = torch.bfloat16 if loop.BFLOAT16 else torch.float32
    author = AutoModelForCausalLM.from_pretrained(AUTHOR, dtype=precision, device_map=None).to(loop.DEVICE)
    by_label = [[text for text, own in opinions if own == label] for label in range(3)]

    def opening() -> str:
        business = chance.choice(re.split(r"[|\n]", _BUSINESSES))
        return f"My review of this {business}: {chance.choice(by_label[1])} {chance.choice(chance.choice(by_label))}"

    for _ in trange(batches, desc="Imagining reviews", mininterval=2):
        batch = tokenizer([opening() for _ in range(96)], return_tensors="pt", padding=True).to(loop.DEVICE)
        ids, mask, cache = batch["input_ids"], batch["attention_mask"], None
        written = ids[:, :0]
        for _ in range(64):  # `generate` samples from the whole vocabulary, which costs more than the model
            places = (mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :]
            step = author(ids, past_key_values=cache, attention_mask=mask, position_ids=places, logits_to_keep=1)
            best = step.logits[:, -1].float().topk(40)
            ids = best.indices.gather(1, torch.multinomial((best.values / 0.9).softmax(-1), 1))
            cache, written = step.past_key_values, torch.cat([written, ids], dim=1)
            mask = torch.cat([mask, torch.ones_like(ids)], dim=1)
        texts += [text.split(tokenizer.pad_token)[0] for text in tokenizer.batch_decode(written)]
    return [text for text in _split(texts) if text[-1] in ".!?" and text[0].isupper() and len(text) > 12]
