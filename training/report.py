"""An assessment, for the terminal and as a page."""

from html import escape
from pathlib import Path
from statistics import mean

from bot.retrieval.knowledge import build_path
from training.assessment import Assessment
from training.page import page


def _headlines(found: Assessment) -> list[str]:
    tests = f"Conversation tests: {found.tests - len(found.failures)} passed, {len(found.failures)} failed."
    if found.accuracy is None:
        return [tests, "No topic has two examples, so there is nothing to cross-validate."]
    baseline = mean(trial.baseline == trial.topic for trial in found.trials)
    return [
        tests,
        f"Topics: {found.accuracy:.1%} of {len(found.trials)} held-out examples right; naive Bayes {baseline:.1%}.",
    ]


def _lists(found: Assessment) -> dict[str, list[str]]:
    return {
        "Failed tests": found.failures,
        "Most often confused": [f"{' / '.join(pair)}: {count}" for pair, count in found.confusions()],
        "Conflicting examples": found.conflicts,
        "Duplicate examples": found.duplicates,
        "Since the previous build": found.changes,
    }


def summary(found: Assessment) -> str:
    weakest = [
        f"{name}: {ours:.0%} of {count}; naive Bayes {theirs:.0%}"
        for name, count, ours, theirs in found.by_topic()
        if ours < 1
    ]
    lines = []
    for title, items in ({"Weakest topics": weakest} | _lists(found)).items():
        shown = items if items is found.failures else items[:5]
        lines += (
            [f"{title}:", *(f"  {item}" for item in shown), *[f"  …and {len(items) - 5} more"] * (shown != items)]
            if items
            else []
        )
    return "\n".join(lines + _headlines(found))


def _bars(ours: float, theirs: float) -> str:
    return (
        f'<svg width="300" height="20" role="img" aria-label="{ours:.0%}; naive Bayes {theirs:.0%}"><rect width="300" height="20" fill="#f1f0ec"/>'
        f'<rect width="{300 * ours:.0f}" height="12" fill="#0f6b62"/><rect y="13" width="{300 * theirs:.0f}" height="7" fill="#a3adae"/></svg>'
    )


def write_page(found: Assessment, folder: Path) -> Path:
    mistakes = [f"“{t.text}” is {t.topic}, and was taken for {t.found}" for t in found.trials if t.found != t.topic]
    sections = [
        f"<h2>{title}</h2><ul>{''.join(f'<li>{escape(item)}</li>' for item in items[:500])}</ul>"
        for title, items in (_lists(found) | {"Held-out examples that went wrong": mistakes}).items()
        if items
    ]
    rows = [
        f"<tr><td>{escape(n)}<td>{count}<td>{ours:.0%}<td>{theirs:.0%}<td>{_bars(ours, theirs)}"
        for n, count, ours, theirs in found.by_topic()
    ]
    table = (
        f"<h2>Accuracy by topic</h2><table><tr><th>Topic<th>Examples<th>Right<th>Naive Bayes<th>{''.join(rows)}</table>"
        * bool(rows)
    )
    path = build_path(folder).with_name("report.html")
    path.write_text(page("Test report", f"<p>{'<br>'.join(_headlines(found))}</p>{table}{''.join(sections)}"), "utf-8")
    return path
