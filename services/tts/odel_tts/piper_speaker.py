from piper import PiperVoice, SynthesisConfig

from odel.errors import Unavailable
from odel.models.choice import choose_model
from odel.models.progress import Report
from odel.serving.jobs import JobContext
from odel.serving.loading import Loaded
from odel_tts.audio import Speech
from odel_tts.quantities import in_words
from odel_tts.settings import TtsSettings

_PAUSE_S = 0.15


def load(requested: TtsSettings, report: Report) -> Loaded["PiperSpeaker"]:
    choice = choose_model(requested, report)
    voices = zip(choice.found, choice.settings.downloads(), strict=True)
    files = [path / download.files[0] if download.files else path for path, download in voices]
    if missing := [file.stem for file in files if not file.is_file()]:
        raise Unavailable(f"Piper's catalogue has no voice {missing[0]}. Check ODEL_TTS_MODEL and ODEL_TTS_VOICES.")
    speaker = PiperSpeaker({file.stem: PiperVoice.load(file) for file in files})
    return Loaded(speaker, speaker.voices[0], "cpu", choice.fallback_reason)


class PiperSpeaker:
    def __init__(self, voices: dict[str, PiperVoice]) -> None:
        self._voices = voices
        self.voices = list(voices)

    def speak(self, text: str, voice: str, speed: float, job: JobContext[None]) -> Speech:
        model = self._voices[voice]
        rate = model.config.sample_rate
        pause = bytes(2 * int(rate * _PAUSE_S / speed))
        text, sentences = in_words(text, model.config.espeak_voice), []
        for sentence in model.synthesize(text, SynthesisConfig(length_scale=model.config.length_scale / speed)):
            job.raise_if_cancelled()
            sentences.append(sentence.audio_int16_bytes)
        return Speech(pause.join(sentences) + pause, rate)
