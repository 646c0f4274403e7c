"""Whole runs: learning into a folder, and testing a dictionary."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from models.errors import ChinwagError
from models.text import read_text
from models.word_vectors import WordVectors
from training.induction import corpora, dictionary, pipeline, rules, scoring, ull
from training.induction.linking import LinkParser
from training.induction.options import Options
from training.induction.report import learned_page
from training.induction.search import search
from training.induction.senses import bare
from training.induction.spanning import SpanningTreeParser
from training.induction.suggestions import as_toml, suggest
from training.induction.ull import Parse


def learn_into(
    out: Path,
    corpus: Sequence[Parse],
    options: Options,
    extend: Path | None,
    generations: int,
    tell: Callable[[str], object],
) -> None:
    if (out / dictionary.FILE).exists() and not (out / rules.FILE).exists():
        raise ChinwagError(f"{out} holds a dictionary that chinwag did not write. Choose another folder for --out.")
    earlier = rules.Grammar.load(extend) if extend else None
    out.mkdir(parents=True, exist_ok=True)
    if generations:
        best, fitness = search(corpus, options, generations)
        changed = [f"--{k.replace('_', '-')} {v}" for k, v in asdict(best).items() if v != getattr(options, k)]
        tell(f"The search chose {' '.join(changed) or 'the options that it started from'}, with fitness {fitness:.3f}.")
        options = best
    tell(f"Learning from {len(corpus):,} sentences.")
    learned = pipeline.learn(corpus, options, earlier)
    sentences, grammar = [tree.words for tree in learned.trees], learned.grammar
    tell("Parsing them with the learned grammar.")
    parses = learned.parse(sentences, hybrid=False)
    count = sum(map(len, grammar.rules.values()))
    headline = (
        f"{len(grammar.categories):,} words in {len(grammar.members()):,} categories, with {count:,} rules; "
        f"parse-ability {scoring.parse_ability(parses):.1%}."
    )
    tell("Training word vectors.")
    vectors = None
    with suppress(ChinwagError):  # no word occurs twice
        epochs = min(50, max(5, 1_000_000 // sum(map(len, sentences))))
        vectors = WordVectors.fit([[*map(bare, words)] for words in sentences], 50, 3, 5, epochs, 2, options.seed)
    suggestions = as_toml(suggest(learned, vectors))
    known = extend and extend / dictionary.FILE
    spellings = corpora.spellings(corpus, options, _read(known).words if known and known.exists() else ())
    files = {
        "parses.ull": ull.write_parses(corpora.respelled(parses, corpus)),
        "trees.ull": ull.write_parses(learned.trees),
        "senses.txt": "".join(" ".join(words) + "\n" for words in sentences),
        "suggestions.toml": suggestions,
        "report.html": learned_page(learned, parses, suggestions, headline),
    }
    with tempfile.TemporaryDirectory(dir=out, prefix=".") as scratch:  # a failure leaves the earlier run whole
        grammar.save(staged := Path(scratch))
        grammar.dictionary().with_spellings(spellings).write(staged)
        if vectors:
            vectors.save(staged / "vectors.txt")
        for name, text in files.items():
            (staged / name).write_text(text, "utf-8")
        for path in staged.iterdir():
            path.replace(out / path.name)
    tell(headline)


def _read(file: Path) -> dictionary.Dictionary:
    return dictionary.Dictionary.read(read_text(file), str(file))


def tested(folder: Path, path: Path, hybrid: bool, out: Path | None) -> str:
    """Parses a corpus with a dictionary. If the corpus holds parses, they are the reference."""
    file = folder / dictionary.FILE if folder.is_dir() else folder
    own = file.with_name(rules.FILE).exists()
    options = rules.Grammar.load(file.parent).options if own else Options(mask_values=False)
    read = _read(file)
    corpus, known = corpora.read_corpus(path, options), read.words
    sentences = [
        tuple(word if word in known and not own else key for word, key in zip(parse.words, keys, strict=True))
        for parse, keys in zip(corpus, corpora.keyed(corpus, options), strict=True)
    ]
    parses = LinkParser(read).parse(sentences)
    if hybrid:
        parses = pipeline.completed(parses, SpanningTreeParser(sentences, options))
    if out:
        out.write_text(ull.write_parses(corpora.respelled(parses, corpus)), "utf-8")
    if not any(parse.links for parse in corpus):
        return (
            f"Parse-ability {scoring.parse_ability(parses):.1%}. For the other figures, give parses in the .ull format."
        )
    rows = {"This grammar": parses, "Adjacent words": [ull.adjacent(words) for words in sentences]}
    lines = [f"{'':16}{'Parse-ability':>15}{'Parse quality':>15}{'Precision':>11}{'F1':>7}"]
    for name, found in rows.items():
        lines.append("{:16}{:15.1%}{:15.1%}{:11.1%}{:7.3f}".format(name, *scoring.score(found, corpus)))
    return "\n".join(lines)
