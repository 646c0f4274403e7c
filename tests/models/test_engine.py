import os
import platform
import random
import subprocess
import sys
import threading
import time

import pytest
import torch

from models import int8, runtime
from models.engine import Engine, Overloaded, Request
from models.hub import model_file
from models.networks.seq2seq import load_pretrained
from models.vocabulary import END, Vocabulary
from tests.helpers import required

SMALL = "google/flan-t5-small"
PROMPTS = [
    "translate English to German: The house is wonderful and the garden is large.",
    "The shop opens at 9am and closes at 5pm. When does the shop close?",
    "summarize: The council met on Tuesday to discuss the new bridge, and agreed to begin building it in the spring of next year.",
    "translate English to French: Good morning.",
]


@pytest.fixture(scope="module")
def codec():
    return Vocabulary(model_file(SMALL, "spiece.model")).codec()


@pytest.fixture(scope="module")
def prompts(codec):
    return [[*codec.encode(text), END] for text in PROMPTS]


@pytest.fixture(scope="module")
def engine():
    return Engine(runtime.converted("generator", SMALL), queue_limit=16)


def test_the_float_graph_decodes_as_torch_does(prompts):
    exact, network = Engine(runtime.converted("generator", SMALL, kernel="float32")), load_pretrained(SMALL)
    for prompt, result in [(prompt, exact.submit(Request(prompt))) for prompt in prompts]:
        assert result.result() == [*network.greedy(torch.tensor([prompt]), 96)[0], END]


def test_drafts_and_neighbours_change_no_reply(engine, prompts):
    alone = [engine.submit(Request(prompt)).result() for prompt in prompts]
    chance, steps = random.Random(0), []

    def drafter(truth, noise):
        return lambda reply: [chance.randrange(3, 999) if chance.random() < noise else t for t in truth[len(reply) :]]

    together = [
        (truth, engine.submit(Request(prompt, drafter=drafter(truth, noise))))
        for noise in (0, 0.3, 1)
        for prompt, truth in zip(prompts, alone, strict=True)
    ]
    assert [result.result() for _, result in together] == [truth for truth, _ in together]
    engine.submit(Request(prompts[0], drafter=drafter(alone[0], 0), on_tokens=steps.append)).result()
    assert steps == [], "a right draft ends in one step"


def test_deadlines_cancellation_and_the_bounded_queue(engine, prompts):
    with pytest.raises(TimeoutError):
        engine.submit(Request(prompts[0], deadline=time.monotonic() - 1)).result()
    busy, release, seen = threading.Event(), threading.Event(), []
    held = engine.submit(
        Request(prompts[0], on_tokens=lambda tokens: (seen.append(tokens), busy.set(), release.wait()))
    )
    busy.wait()
    queued = [engine.submit(Request(prompts[3])) for _ in range(16)]
    with pytest.raises(Overloaded):
        engine.submit(Request(prompts[3]))
    held.cancel()
    release.set()
    assert len({tuple(result.result()) for result in queued}) == 1
    assert len(seen) == 1


def test_a_failed_step_fails_its_request_and_not_the_engine(engine, prompts):
    with pytest.raises(Exception, match="Gather"):
        engine.submit(Request([10**7])).result()
    assert engine.submit(Request(prompts[3])).result()[-1] == END


@pytest.mark.parametrize("kernel", ["avx2", "portable"])
def test_the_other_kernels_answer_too(kernel, prompts, codec):
    assert int8.is_exact(kernel)
    forced = Engine(runtime.converted("generator", SMALL, kernel=kernel))
    assert codec.decode(forced.submit(Request(prompts[1])).result()) == "5pm"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates an older x86 CPU")
def test_on_a_cpu_with_only_avx2_the_check_rejects_the_kernel_that_overflows():
    program = "from models import int8; print(int8.is_exact('vnni'), int8.is_exact('portable'), int8.best_kernel())"
    command = [required("qemu-x86_64"), "-cpu", "Haswell", sys.executable, "-c", program]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"CHINWAG_KERNEL": ""})
    assert result.stdout.split() == ["False", "True", "avx2"], result.stderr[-500:]
