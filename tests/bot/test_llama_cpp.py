"""The `openai` back end against a real llama.cpp server, with a model so small that it mostly fails the checks."""

import json
import os
import sys

import gguf
import pytest
from safetensors.torch import load_file

from benchmarks.harness import Process, free_port
from bot.answers.remote import RemoteGenerator
from bot.content.settings import GeneratorSettings
from models.hub import model_file
from models.network import Unavailable
from tests.helpers import assistant_of, conversation_with, required, write

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def write_gguf(path):
    config, tokenizer, chat = (
        json.loads(model_file(MODEL, f"{name}.json").read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer, vocabulary = gguf.GGUFWriter(path, "llama"), tokenizer["model"]["vocab"]
    writer.add_context_length(2048)
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens := sorted(vocabulary, key=vocabulary.get))
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(model_file(MODEL, "model.safetensors")).items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):  # llama.cpp pairs a head's dimensions the other way
            tensor = tensor.reshape(-1, 2, 32, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        writer.add_tensor(
            names.get_name(name, [".weight"]), (tensor.half() if tensor.ndim > 1 else tensor.float()).numpy()
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


async def test_it_writes_is_checked_and_gives_its_reason_for_failing(tmp_path, generator):
    program = required("llama-server", f"{sys.prefix}/llama/bin{os.pathsep}{os.environ['PATH']}")
    write_gguf(tmp_path / "model.gguf")
    port = free_port()
    server = Process([program, "-m", "model.gguf", "--port", str(port), "-c", "1024", "-n", "120"], port, tmp_path, {})
    server.start()
    try:
        server.wait_for("/health")
        remote = RemoteGenerator(GeneratorSettings(url=f"{server.url}/v1", deadline_seconds=120))
        remote.stock_network = generator.stock_network
        assert "Paris" in await remote.completed("Answer briefly.", "What is the capital of France?")
        with pytest.raises(Unavailable, match=r"context|length"):
            await remote.completed("Answer briefly.", "word " * 3000)
        bot = assistant_of(write(tmp_path / "bot", {"docs/a.md": "The shop opens at 9am and closes at 5pm."}), remote)
        assert "5pm" in (await conversation_with(bot).say("When does the shop close?")).text
    finally:
        server.stop()
