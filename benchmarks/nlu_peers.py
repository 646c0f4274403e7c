"""Runs in the peers' own environment: `python nlu_peers.py NAME FILE` prints the seconds for each line of FILE."""

import sys
import time
from pathlib import Path

name, lines = sys.argv[1], Path(sys.argv[2]).read_text("utf-8").split("\n")
if name == "lingua":
    from lingua import LanguageDetectorBuilder

    work = LanguageDetectorBuilder.from_all_languages().with_preloaded_language_models().build().detect_language_of
elif name == "spacy":
    import spacy

    work = spacy.load("en_core_web_sm")
else:
    import nltk

    parser = nltk.LeftCornerChartParser(nltk.CFG.fromstring(Path(sys.argv[3]).read_text("latin-1")))

    def work(line):
        return parser.chart_parse(line.split())


work(lines[0])
started = time.perf_counter()
for line in lines:
    work(line)
print((time.perf_counter() - started) / len(lines))
