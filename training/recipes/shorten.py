"""Cuts a passage's sentence down to the clauses that answer a question."""

import re

from nlu.tokens import content_words

_ASIDE = re.compile(r" ?\([^()]*\)|\[[^\[\]]*\]| ?—[^—]*—")
_OPENER = re.compile(
    r"^(?:However|Moreover|Furthermore|Additionally|In addition|Nevertheless|Nonetheless|Thus|Therefore"
    r"|Consequently|For example|For instance|In contrast|By contrast|Similarly|Likewise|Meanwhile|Also"
    r"|Indeed|In fact|On the other hand|As a result|Finally|Instead|But|Yet|Conversely|Yes|No(?=,)),? |, however,(?= )"
)
_LEADING_CLAUSE = re.compile(
    r"(?:Although|Though|While|Despite|After|Since|Because|As|In|On|During|By|Following|With|Due to|Unlike|Like"
    r"|At|When|From) [^,;]+, (?=(?:the|a|an|it|he|she|they|there|this|these|many|most|some|[A-Z]\w+) [^,]{25})"
)
_TRAILING_CLAUSE = re.compile(
    r"(?:; |: |—| – |, (?=(?:which|where|whereas|while|although|though|but|including|such as|with|because|since"
    r"|so|thus|as well as|especially|particularly|and (?:it|he|she|they|is|was|are|were|has|had|have|in|by|thus"
    r"|then|this|also)|\w{3,}ing (?:the|a|an|in|to|that|it|them|his|their))\b))"
)
_FINITE_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|had|can|may|will|would|could|became|began|led|took|made|held|\w{3,}ed)\b"
)
_NEXT_CLAUSE = re.compile(r"(?:; |, (?:and|but|while|whereas) )(?=(?:the|a|it|he|she|they|there|this|[A-Z]\w+) )")


def shorten(sentence: str, question: str, answer: str) -> str:
    asked = {word[:5] for word in content_words(question)}

    def spare(part: str, rest: str) -> bool:
        lost = asked & ({w[:5] for w in content_words(part)} - {w[:5] for w in content_words(rest)})
        return answer in rest and len(lost) <= max(0, len(sentence.split()) // 10 - 1)

    for aside in _ASIDE.findall(sentence):
        if spare(aside, rest := sentence.replace(aside, " " if aside.endswith("—") else "", 1)):
            sentence = rest
    if answer in (rest := _OPENER.sub("", sentence)):
        sentence = rest
    for cut in reversed(list(_NEXT_CLAUSE.finditer(sentence))):
        before, rest = sentence[: cut.start()], sentence[cut.end() :]
        if _is_clause(rest) and _is_clause(before) and spare(before, rest):
            sentence = rest
            break
    if (lead := _LEADING_CLAUSE.match(sentence)) and spare(lead[0], rest := sentence[lead.end() :]):
        sentence = rest
    for cut in _TRAILING_CLAUSE.finditer(sentence):
        rest = sentence[: cut.start()]
        if _is_clause(rest) and spare(sentence[cut.start() :], rest):
            sentence = rest
            break
    sentence = sentence[0].upper() + sentence[1:].rstrip(" :;,")
    return sentence if re.search(r"[.!?][\"”']?$", sentence) else sentence + "."


def _is_clause(text: str) -> bool:
    main = (
        text.partition(", ")[2] if re.match(r"(Although|Though|While|If|When|Because|Since|As|After) ", text) else text
    )
    balanced = text.count("(") == text.count(")") and text.count('"') % 2 == 0
    return balanced and len(main.split()) >= 6 and bool(_FINITE_VERB.search(main))
