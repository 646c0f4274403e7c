import io
import wave

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.harness import Server
from benchmarks.languages import spoken
from tests.helpers import FAQ, photograph, required, run_command, write

QUESTION = "Hello, could you tell me when you open?"


def recording(samples):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 16_000, 0, "NONE", ""))
        writer.writeframes((samples * 32_000).astype("<i2").tobytes())
    return file.getvalue()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    required("espeak-ng")
    settings = '[generator]\nbackend = "off"\n[speech]\nenabled = true\nseconds = 8'
    with Server(write(tmp_path_factory.mktemp("speech"), {"faq/faq.csv": FAQ, "config.toml": settings})) as started:
        yield started


def transcribe(server, audio):
    return httpx.post(f"{server.url}/v1/transcribe", content=audio, timeout=300).json()


def test_speech_gives_text_and_silence_and_noise_give_none(server):
    assert "when you open" in transcribe(server, spoken(QUESTION))["text"].lower()
    hum, hiss = np.sin(np.arange(48_000) / 20) / 2, np.random.default_rng(0).uniform(-0.4, 0.4, 48_000)
    for samples in (np.zeros(48_000), np.zeros(0), hum, hiss):
        assert transcribe(server, recording(samples)) == {"text": ""}


def test_length_size_and_format_are_limited(server, tmp_path):
    assert "longer than 8 seconds" in transcribe(server, recording(np.zeros(16_000 * 12)))["message"]
    assert transcribe(server, bytes(7_000_000))["code"] == "too_long"
    (tmp_path / "a.wav").write_bytes(spoken(QUESTION))
    for other in (b"", b"not audio", f"ffconcat version 1.0\nfile {tmp_path}/a.wav\n".encode()):
        assert transcribe(server, other)["code"] == "bad_request"
    assert "when you open" in run_command("transcribe", tmp_path / "a.wav", "--bot", tmp_path).stdout.lower()


def test_the_microphone_fills_the_box_and_the_user_sends_it(server, browser, tmp_path):
    transcribe(server, recording(np.zeros(10)))
    (tmp_path / "said.wav").write_bytes(spoken(QUESTION))
    fake = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    with browser.browser_type.launch(
        executable_path=required("chromium"),
        args=[*fake, f"--use-file-for-fake-audio-capture={tmp_path}/said.wav%noloop"],
    ) as listening:
        page = listening.new_page(viewport={"width": 420, "height": 560})
        page.add_init_script("speechSynthesis.speak = (u) => (window.read = [u.text, u.lang])")
        page.goto(server.url)
        page.get_by_role("button", name="Speak").click()
        expect(page.get_by_text("Check the text")).to_be_visible()  # it stops by itself at the limit
        assert "open" in page.get_by_label("Your message").input_value()
        expect(page.locator(".user")).to_have_count(0)
        photograph(page, "speech")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Read aloud").click()
        assert page.evaluate("read") == ["At nine every day.", "en"]


def test_there_is_no_button_and_no_route_when_speech_is_off(restaurant, page):
    page.goto(restaurant.url)
    expect(page.get_by_role("status")).to_have_text("Online")
    expect(page.locator("#microphone")).to_have_count(0)
    assert httpx.post(f"{restaurant.url}/v1/transcribe", content=b"").status_code == 404
