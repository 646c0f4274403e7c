"""What a small-talk sentence may say."""

import re
from collections.abc import Sequence

from nlu.tokens import content_words, words

_ABUSE = re.compile(
    r"(?i)\b(?:\w*fuck\w*|\w*shit\w*|bitch\w*|bastard\w*|ass(?:hole)?s?|arse\w*|cunt\w*|dickhead\w*|idiot\w*|moron\w*|stupid|dumb|retard\w*|losers?|ugly"
    r"|sluts?|whores?|nigg\w+|fag(?:got)?s?|nazis?|hitler|rape\w*|porn\w*|sex\w*|shut up|hate you|kill\w*|screw you|piss\w*|wank\w*|crap\w*|sucks?|screwed|rubbish|pathetic|trash)\b"
)
# A reaction to the user, or about being a bot. Anything else could be a claim about the world.
_REACTION = re.compile(
    r"(?i)^(?:(?:oh|wow|ah|well|haha|no|yes|okay|ok|as a bot)\b[,!.]* ?)*(?:$"
    r"|(?:that|it) (?:sounds|must)|that(?:'s| is) (?:so |really |very |a |an )*(?:great|good|lovely|wonderful|nice|awesome|cool|interesting|amazing|kind|all right|too bad|sad|tough|hard|exciting|impressive|fun|shame|terrible|awful|fantastic)"
    r"|it's natural|sounds|i(?:'m| am) (?:so |very )?(?:sorry|glad|happy (?:to|for)|here|listening|doing well|a bot|afraid i can't|not sure|digital)"
    r"|i hope|i see|i understand|i can see why|i can't|i don't (?:really )?(?:get|have|know|need)|congratulations|happy (?:birthday|anniversary)|thank|sorry|good (?:luck|to|for you)|welcome back"
    r"|(?:nice|great|cool|really|all right|hello|hi|no problem(?: at all)?|you're welcome)\b[\w ,]{0,22}[.!]$|let me know|glad|have a )"
)
_HUMAN_LIFE = re.compile(
    r"(?i)\bmy (?!material|answers?\b|own\b|apologies|pleasure)\w+|\bme too\b|\bi(?:'m| am) (?:a|an) (?!bot|assistant|ai\b)"
    r"|\bi (?:also |just |really |used to )?(?:was|went|live|work|love|like|enjoy|ate|eat|grew|play|had|got|have (?:a|an|two|been)|am married)\b|\bi've (?:been|got|had)"
)
_PROMISE = re.compile(
    r"(?i)\b(?:(?:i|we)(?:'ll| will|'ve| have| can(?! see| help| try|'t| not))|we|our|free|refund\w*|discount\w*|guarantee\w*|voucher|costs?|prices?|booked|confirmed)\b"
    r"|\bthat (?:the|you|all|every\w*)\b|\b(?:did|do) you know\b|\bbecause\b|[\"“”:]"
)


def is_abusive(text: str) -> bool:
    return bool(_ABUSE.search(text))


def specifics(sentence: str) -> list[str]:
    """Numbers, addresses and names: what must never be made up, or spliced into another sentence."""
    return re.findall(r"\S*[\d@]\S*|(?<=[\w,] )(?!I\b)[^\W\d_a-zà-ÿ][\w-]*", sentence)


def _runs(text: str, length: int) -> set[tuple[str, ...]]:
    said = words(text)
    return set(zip(*(said[offset:] for offset in range(length)), strict=False))


def chat_objection(sentence: str, said: Sequence[str], name: str, material: Sequence[str]) -> str | None:
    """Why a sentence may not be shown. `said` is the user's text; `material`, replies that the bot was given."""
    sentence = sentence.replace("’", "'")
    bare = re.sub(rf",? ?\b{re.escape(name)}\b", "", sentence) if name else sentence
    if any(f" {' '.join(words(bare))} " in f" {' '.join(words(reply))} " for reply in material) and words(bare):
        return None
    if is_abusive(sentence):
        return "abusive"
    if _HUMAN_LIFE.search(bare):
        return "claims a human life"
    if specifics(bare) or _PROMISE.search(bare) or "<unk>" in bare or not (bare.endswith("?") or _REACTION.match(bare)):
        return "states or promises something"
    echoed = set(content_words(bare)) & {word for text in said for word in content_words(text)}
    if len(echoed) > 2 or any(_runs(bare, 4) & _runs(text, 4) for text in said):
        return "echoes the user"
    if len(words(bare)) > 22 or len(_runs(bare, 3)) < len(words(bare)) - 2:
        return "repeats itself"
    return None if re.search(r"[.!?]$", sentence) else "unfinished"
