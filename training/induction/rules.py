"""A learned grammar: each category's words, and the ways in which it links to other categories."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Self

from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction import DictVectorizer

from models.errors import ChinwagError
from training.induction.categories import MOST_IN_TREE, Use, grouped
from training.induction.dictionary import LEFT_WALL, Dictionary, Entry
from training.induction.options import Options
from training.induction.ull import WALL, Words

FORMAT = 1
FILE = "grammar.json"
WALL_CATEGORY = "W"
Rule = tuple[Words, Words]  # the categories linked to on the left and on the right, nearest first


@dataclass(frozen=True)
class Grammar:
    categories: dict[str, str]  # of each word
    rules: dict[str, Counter[Rule]]  # of each category
    options: Options

    @classmethod
    def induce(cls, used: Counter[Use], categories: Mapping[str, str], options: Options, earlier: Self | None) -> Self:
        rules = _counted(used, categories)
        if not earlier and options.merge_rules < 1:  # an earlier grammar's categories keep their names
            same = _sharing_rules(rules, options.merge_rules)
            categories = {word: same.get(name, name) for word, name in categories.items()}
            rules = _counted(used, categories)
        for name, own in earlier.rules.items() if earlier else ():
            rules[name] += own
        return cls(dict(categories), dict(rules), options)

    def members(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for word, name in self.categories.items():
            found[name].append(word)
        return found

    def dictionary(self) -> Dictionary:
        """A connector names the two categories that it joins, and a rule costs more the rarer it is."""
        entries = []
        for name, words in {WALL_CATEGORY: [LEFT_WALL], **self.members()}.items():
            rules = _generalised(self.rules[name], self.options)
            total = sum(rules.values())
            disjuncts = {
                (tuple(f"{other}X{name}" for other in left), tuple(f"{name}X{other}" for other in right)): round(
                    min(2, math.log(total / count) / 8), 3
                )
                for (left, right), count in rules.items()
            }
            entries.append(Entry(name, words, disjuncts))
        return Dictionary(entries)

    def save(self, folder: Path) -> None:
        rules = {name: [[*rule, count] for rule, count in own.items()] for name, own in self.rules.items()}
        stored = {"format": FORMAT, "options": asdict(self.options), "categories": self.categories, "rules": rules}
        (folder / FILE).write_text(json.dumps(stored, ensure_ascii=False), "utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            stored = json.loads((folder / FILE).read_bytes())
            if stored["format"] != FORMAT:
                raise ChinwagError(f"{folder / FILE} is in format {stored['format']}. Upgrade chinwag to read it.")
            rules = {
                name: Counter({(tuple(left), tuple(right)): count for left, right, count in own})
                for name, own in stored["rules"].items()
            }
            return cls(stored["categories"], rules, Options(**stored["options"]))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ChinwagError(
                f"{folder / FILE} is missing or damaged. Name a folder that `chinwag grammar learn` wrote."
            ) from error


def _counted(used: Counter[Use], categories: Mapping[str, str]) -> dict[str, Counter[Rule]]:
    name_of = {**categories, WALL: WALL_CATEGORY}.__getitem__
    rules: dict[str, Counter[Rule]] = defaultdict(Counter)
    for (word, left, right), count in used.items():
        rules[name_of(word)][tuple(map(name_of, left)), tuple(map(name_of, right))] += count
    return rules


def _sharing_rules(rules: Mapping[str, Counter[Rule]], share: float) -> dict[str, str]:
    """One name for each set of categories whose rules overlap by that Jaccard index."""
    names = [name for name in rules if name != WALL_CATEGORY][:MOST_IN_TREE]
    has = DictVectorizer(sort=False).fit_transform([dict.fromkeys(rules[name], 1) for name in names])
    common = (has @ has.T).toarray()
    _, labels = connected_components(common / (common.diagonal() + common.diagonal()[:, None] - common) >= share)
    return {names[at]: names[group[0]] for group in grouped(range(len(names)), labels) for at in group}


def _generalised(rules: Counter[Rule], options: Options) -> dict[Rule, float]:
    halves: tuple[Counter[Words], Counter[Words]] = Counter(), Counter()
    for rule, count in rules.items():
        for side, half in zip(halves, rule, strict=True):
            side[half] += count
    unseen = product(*([half for half, _ in side.most_common(options.recombine)] for side in halves))
    kept = {rule: count for rule, count in rules.most_common() if count >= options.rule_count}
    return {**{(left, right): 0.3 for left, right in unseen if left or right}, **(kept or dict(rules.most_common(1)))}
