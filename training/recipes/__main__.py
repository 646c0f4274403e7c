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
    "acts",
    "acts_top_up",
    "slots",
    "moods",
    "language",
    "tagger",
    "multilingual",
    "senses",
    "syntax",
    "calibration",
)
GOING_ON = {"acts_top_up": "acts", "moods": "tagger"}  # these go on training another recipe's model

parser = argparse.ArgumentParser(prog="python -m training.recipes", description="Rebuild a stock model.")
parser.add_argument("name", choices=RECIPES)
parser.add_argument(
    "--data", type=Path, default=Path.home() / ".cache/chinwag/data", help="missing files are downloaded here"
)
parser.add_argument("--out", type=Path, help="the weight file to write (default: the stock one)")
arguments = parser.parse_args()
try:
    recipe = importlib.import_module(f"training.recipes.{arguments.name}")
    score = recipe.build(
        Sources(arguments.data), arguments.out or weights.stock(GOING_ON.get(arguments.name, arguments.name))
    )
except ChinwagError as error:
    sys.exit(str(error))
print(f"{arguments.name}: {score}")
