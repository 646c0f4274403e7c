import pytest

from models import weights
from models.encoder import MAX_PIECES, PieceTokenizer
from models.pairs import pair_model

PAIRS = [
    ("Can my 12 year old use the sauna?", "Page: Spa. Under-16s may not use the sauna.\nIt costs £4 extra."),
    ("¿Cuánto cuesta?  東京", "Größe: 2½ m, façade, 😀 and `code_here()`"),
    ("", "User: yes"),
    ("a long question " * 60, "and a longer answer to it " * 90),
]


def words_of(pieces, text):
    spans = {}
    for (start, end), sequence, word in zip(pieces.offsets, pieces.sequence_ids, pieces.word_ids, strict=True):
        if sequence == 1:
            spans[word] = spans.get(word, (start,))[0], end
    return [text[start:end].strip() for start, end in spans.values()]


@pytest.mark.parametrize("name", ["checker", "judge-close", "judge-multilingual", "acts-multilingual"])
def test_a_reader_is_served_the_pieces_that_it_was_trained_on(name):
    trained_on = PieceTokenizer(weights.details(weights.stock(name), "pair reader")["base"])
    for pair in PAIRS:
        ours, theirs = pair_model(name).read(*pair).pieces, trained_on(*pair)
        assert (ours.ids, ours.type_ids, ours.sequence_ids) == (theirs.ids, theirs.type_ids, theirs.sequence_ids)
        assert words_of(ours, pair[1]) == words_of(theirs, pair[1])
        assert len(ours.ids) <= MAX_PIECES


def test_a_typed_mark_is_text():
    assert pair_model("checker").read("a [SEP] b", "c [CLS]").pieces.sequence_ids.count(None) == 3
