"""Speech to text with Whisper. Audio is held in memory for the length of a call, and never written."""

import importlib.util
import io
from collections.abc import Sequence

import numpy as np

from models import runtime
from models.errors import ChinwagError
from models.weights import Array

RATE = 16_000
# Containers of sound only. A playlist could name other files or addresses.
_FORMATS = "wav,ogg,matroska,webm,mov,mp4,m4a,mp3,flac,aac"


class TooLong(ChinwagError):
    pass


def require_speech() -> None:
    if not all(map(importlib.util.find_spec, ("faster_whisper", "transformers"))):
        raise ChinwagError("Speech needs its extra. In chinwag's folder, run: .venv/bin/pip install -e '.[speech]'")


def decoded(audio: bytes, seconds: float) -> Array:
    """Mono samples. Decoding stops at the limit, however well the file is compressed."""
    import av

    resampler, parts, count = av.AudioResampler("flt", "mono", RATE), [np.zeros(0, np.float32)], 0
    try:
        with av.open(io.BytesIO(audio), "r", options={"format_whitelist": _FORMATS}) as container:
            for frame in container.decode(audio=0):
                if (count := count + frame.samples * RATE // frame.sample_rate) > (seconds + 1) * RATE:
                    raise TooLong(f"The recording is longer than {seconds:,} seconds.")
                parts += [resampled.to_ndarray()[0] for resampled in resampler.resample(frame)]
    except (av.FFmpegError, IndexError, ValueError) as error:
        raise ChinwagError("That is not audio in WAV, WebM, Ogg, MP3, MP4 or FLAC.") from error
    return np.nan_to_num(np.concatenate(parts)).clip(-1, 1)


class Transcriber:
    def __init__(self, model: str) -> None:
        require_speech()
        from faster_whisper import WhisperModel

        folder = runtime.converted("whisper", model)
        self._model = WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=runtime.cores())

    def __call__(self, samples: Array, languages: Sequence[str] = ()) -> str:
        """With one language given, that is what is heard. Silence and noise give ""."""
        known = [code for code in languages if code in self._model.supported_languages]
        segments, _ = self._model.transcribe(
            samples,
            language=[*known, "en"][0],
            multilingual=len(known) != 1,
            beam_size=1,
            temperature=0,
            vad_filter=True,  # Whisper makes words up for what is not speech
            without_timestamps=len(samples) <= 31 * RATE,
            condition_on_previous_text=False,
            log_progress=len(samples) > 60 * RATE,
        )
        heard = (segment.text.strip() for segment in segments if segment.compression_ratio < 2.4)  # else it loops
        return " ".join(text for text in heard if any(map(str.isalnum, text)))
