import shutil

import pytest
import torch

from models import weights
from models.errors import ChinwagError
from models.hub import model_file
from models.networks import lora
from models.networks.bert import Bert
from models.networks.seq2seq import load_pretrained
from models.networks.smoothing import smooth
from models.vocabulary import Vocabulary

SMALL = "google/flan-t5-small"


@pytest.fixture
def batch():
    torch.manual_seed(0)
    prompt, reply = torch.randint(3, 30000, (2, 150)), torch.randint(3, 30000, (2, 20))
    prompt[1, 90:] = 0
    return prompt, reply


@torch.no_grad()
def test_logits_agree_with_transformers(batch):
    from transformers import T5ForConditionalGeneration

    theirs = T5ForConditionalGeneration.from_pretrained(SMALL)(
        input_ids=batch[0], attention_mask=batch[0] != 0, labels=batch[1]
    )
    torch.testing.assert_close(load_pretrained(SMALL)(*batch), theirs.logits, atol=1e-3, rtol=1e-4)


@torch.no_grad()
def test_sentence_vectors_agree_with_transformers():
    from transformers import BertModel

    name, ids = "sentence-transformers/all-MiniLM-L6-v2", torch.tensor([[101, 7592, 2088, 999, 102]])
    theirs = torch.nn.functional.normalize(BertModel.from_pretrained(name)(ids).last_hidden_state.mean(dim=1))
    torch.testing.assert_close(Bert(name)(ids), theirs, atol=1e-5, rtol=1e-4)


@torch.no_grad()
def test_smoothing_changes_no_logit(batch):
    network = load_pretrained(SMALL)
    before, gains = network(*batch), network.encoder_norm.weight.clone()
    smooth(network, Vocabulary(model_file(SMALL, "spiece.model")))
    assert not torch.equal(gains, network.encoder_norm.weight)
    torch.testing.assert_close(network(*batch), before, atol=2e-3, rtol=1e-3)


@torch.no_grad()
def test_a_merged_adapter_computes_what_the_attached_one_did(batch, tmp_path):
    attached, merged = load_pretrained(SMALL), load_pretrained(SMALL)
    lora.attach(attached, rank=4, encoder_layers=2)
    for parameter in attached.parameters():
        if parameter.requires_grad:
            parameter.copy_((torch.randn_like(parameter) * 0.02).half())
    lora.save(attached, tmp_path / "a.safetensors", SMALL)
    assert not torch.allclose(merged(*batch), attached(*batch), atol=0.1)
    lora.merge(merged, tmp_path / "a.safetensors", SMALL)
    torch.testing.assert_close(merged(*batch), attached(*batch), atol=2e-3, rtol=1e-3)
    with pytest.raises(ChinwagError, match="was tuned for"):
        lora.merge(merged, tmp_path / "a.safetensors", "google/flan-t5-base")


@pytest.mark.parametrize("text", ["Zoë went to 東京 👩‍👩‍👧", "{a} <b> ~c ^d \\e", "½ of 3 m² … ﬁne", "plain text."])
def test_characters_outside_the_vocabulary_come_back(text):
    codec = Vocabulary(model_file(SMALL, "spiece.model")).codec()
    assert codec.decode(codec.encode(text)) == text


def test_a_weight_file_of_another_kind_or_format_is_refused(tmp_path, monkeypatch):
    with pytest.raises(ChinwagError, match="holds a adapter"):
        weights.load(weights.stock("adapter"), "head")
    monkeypatch.setattr(weights, "FORMAT", 2)
    with pytest.raises(ChinwagError, match="in format 1"):
        weights.load(weights.stock("adapter"), "adapter")


def test_the_stock_weights_fit_their_budget():
    assert 0 < sum(path.stat().st_size for path in weights.STOCK.iterdir()) <= 150_000_000


def test_a_sharded_checkpoint_loads(tmp_path):
    from transformers import T5ForConditionalGeneration

    T5ForConditionalGeneration.from_pretrained("google/flan-t5-small").save_pretrained(tmp_path, max_shard_size="100MB")
    shutil.copyfile(model_file("google/flan-t5-small", "config.json"), tmp_path / "config.json")
    whole, sharded = (load_pretrained(own).state_dict() for own in ("google/flan-t5-small", str(tmp_path)))
    assert not (tmp_path / "model.safetensors").exists()
    assert all(torch.equal(own, sharded[name]) for name, own in whole.items())
