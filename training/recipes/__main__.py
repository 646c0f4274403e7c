"""`python -m training.recipes NAME` rebuilds one stock model."""

import argparse
import importlib
import sys
from pathlib import Path

from models import weights
from models.errors import ChinwagError
from training.recipes.sources import Sources

RECIPES = (
    "adapter",
    "judge",
    "close_judge",
    "checker",
    "acts",
    "slots",
    "moods",
    "language",
    "tagger",
    "multilingual",
    "senses",
    "syntax",
    "calibration",
)
FILES = {"moods": "tagger", "close_judge": "judge-close"}  # moods goes on training another recipe's model

parser = argparse.ArgumentParser(prog="python -m training.recipes", description="Rebuild a stock model.")
parser.add_argument("name", choices=RECIPES)
parser.add_argument(
    "--data", type=Path, default=Path.home() / ".cache/chinwag/data", help="missing files are downloaded here"
)
parser.add_argument("--out", type=Path, help="the weight file to write (default: the stock one)")
parser.add_argument("--top-up", type=float, metavar="MINUTES", help="go on training the stock weights")
arguments = parser.parse_args()
sources, out = Sources(arguments.data), arguments.out or weights.stock(FILES.get(arguments.name, arguments.name))
try:
    recipe = importlib.import_module(f"training.recipes.{arguments.name}")
    if arguments.top_up and not hasattr(recipe, "top_up"):
        parser.error(f"{arguments.name} cannot be topped up")
    score = recipe.top_up(sources, arguments.top_up, out) if arguments.top_up else recipe.build(sources, out)
except ChinwagError as error:
    sys.exit(str(error))
print(f"{arguments.name}: {score}")
