import argparse
import importlib
import tempfile
from pathlib import Path

import models  # noqa: F401  # isort: skip  (before numpy, as in the command line)
from benchmarks.harness import Context
from training.recipes.sources import Sources

NAMES = (
    "topics",
    "documents",
    "manuals",
    "acts",
    "values",
    "analysis",
    "nlu",
    "generator",
    "dialogues",
    "forms",
    "serving",
    "rasa_agreement",
    "studio",
    "faults",
    "scale",
    "induction",
    "languages",
    "interfaces",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("name", choices=NAMES)
parser.add_argument("parts", nargs="*", help="only these of its measurements")
parser.add_argument(
    "--data", type=Path, default=Path.home() / ".cache/chinwag/data", help="missing files are downloaded here"
)
parser.add_argument("--peers", type=Path, default=Path(".peers"), help="holds the environments `rasa` and `nlp`")
parser.add_argument("--sample", type=int, help="measure on a seeded sample of this size")
parser.add_argument("--alone", action="store_true", help="leave plain retrieval out")
arguments = parser.parse_args()
module = importlib.import_module(f"benchmarks.{arguments.name}")
for part in module.PARTS:
    if part.__name__ in arguments.parts or not arguments.parts:
        with tempfile.TemporaryDirectory() as scratch:
            part(
                Context(
                    Sources(arguments.data), arguments.peers.resolve(), Path(scratch), arguments.sample, arguments.alone
                )
            )
