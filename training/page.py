"""The frame of a report: one HTML file that needs nothing else."""

_STYLE = """body{font:16px/1.5 system-ui,sans-serif;max-width:56rem;margin:2rem auto;padding:0 1rem;color:#1d2325}
h2{margin-top:2rem;font-size:1.15rem}td,th{padding:.2rem .8rem .2rem 0;text-align:left}svg{display:block;max-width:100%}
pre{background:#f1f0ec;padding:1rem;overflow:auto}"""


def page(title: str, body: str) -> str:
    return f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style><h1>{title}</h1>{body}'
