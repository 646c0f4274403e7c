"""The `grammar` and `vectors` commands."""

import dataclasses
import inspect
from pathlib import Path
from typing import Annotated, Any

import typer

from training.induction.options import Options

grammar = typer.Typer(help="Learn a link grammar from raw text, and test it.", no_args_is_help=True)
vectors = typer.Typer(help="Train word vectors, and ask them.", no_args_is_help=True)
Corpus = Annotated[Path, typer.Argument(metavar="CORPUS", help="Text or .ull parses: a file, or a folder of them.")]
VectorFile = Annotated[Path, typer.Argument(metavar="FILE", help="Vectors in word2vec's text format.")]
Count = Annotated[int, typer.Option(min=1, help="How many words to show.")]


def learn(
    corpus: Corpus,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    extend: Annotated[Path | None, typer.Option(metavar="DIR", help="An earlier grammar to add to.")] = None,
    search: Annotated[int, typer.Option(min=0, max=1000, help="Generations of search for better options.")] = 0,
    **chosen: Any,
) -> None:
    """Induce a grammar, word vectors and suggestions."""
    from training.induction import corpora, runs

    options = Options(**chosen)
    runs.learn_into(out, corpora.read_corpus(corpus, options), options, extend, search, print)
    print(f"The report is {out / 'report.html'}")


_flags = [
    inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=typer.Option(option.default, help=option.metadata["help"]),
        annotation=option.type,
    )
    for option in dataclasses.fields(Options)
]
learn.__signature__ = inspect.Signature([*inspect.signature(learn).parameters.values()][:-1] + _flags)  # type: ignore[attr-defined]
grammar.command()(learn)


@grammar.command("test")
def check(
    dictionary: Annotated[Path, typer.Argument(metavar="DIR", help="A folder with a 4.0.dict, or a dictionary file.")],
    corpus: Corpus,
    hybrid: Annotated[bool, typer.Option("--hybrid", help="Link the rest by the spanning tree.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the parses here.")] = None,
) -> None:
    """Parse a corpus, and score the parses against its own if it has them."""
    from training.induction import runs

    print(runs.tested(dictionary, corpus, hybrid, out))


@vectors.command("learn")
def learn_vectors(
    corpus: Corpus,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")],
    dimensions: Annotated[int, typer.Option(min=2, max=1000)] = 100,
    window: Annotated[int, typer.Option(min=1, max=20)] = 5,
    negatives: Annotated[int, typer.Option(min=1, max=25)] = 5,
    epochs: Annotated[int, typer.Option(min=1)] = 10,
    min_count: Annotated[int, typer.Option(min=1, help="Leave out rarer words.")] = 5,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Train skip-gram vectors."""
    from models.word_vectors import WordVectors
    from training.induction import corpora

    options = Options(punctuation="drop", mask_values=False)
    sentences = corpora.keyed(corpora.read_corpus(corpus, options), options)
    trained = WordVectors.fit(sentences, dimensions, window, negatives, epochs, min_count, seed)
    trained.save(out)
    print(f"Wrote {len(trained.words):,} words to {out}")


def _show_nearest(file: Path, plus: list[str], minus: list[str], count: int) -> None:
    from models.word_vectors import WordVectors

    print(*(f"{cosine:.3f}  {word}" for word, cosine in WordVectors.load(file).nearest(plus, minus, count)), sep="\n")


@vectors.command()
def near(file: VectorFile, word: str, count: Count = 10) -> None:
    """Show the words nearest to WORD."""
    _show_nearest(file, [word], [], count)


@vectors.command()
def analogy(file: VectorFile, a: str, b: str, c: str, count: Count = 5) -> None:
    """A is to B as C is to what?"""
    _show_nearest(file, [b, c], [a], count)
