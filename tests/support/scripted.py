"""Scripted models, to stand behind the real services."""

import base64
import json
import re
import threading
import time
import zlib
from collections import deque

import numpy as np

from odel.data_urls import encode_data_url
from odel.errors import Unavailable
from odel.serving.completions import Generated
from odel.wire.imagegen import GeneratedImage, ImageProgress
from odel.wire.llm import Usage
from odel.wire.stt import TranscriptDelta, Transcription, TranscriptProgress, VoiceActivity
from odel_llm.chat_model import ChatModel
from odel_rag.checking.entailment import Odds
from odel_tts.audio import Speech
from tests.support.checkpoints import END_OF_TURN, byte_tokenizer
from tests.support.samples import picture

PREVIEW = encode_data_url(picture((8, 8), image_format="JPEG"), "image/jpeg")


class Pause(threading.Event):
    """A place in a script where the model waits until it is set, or the work is cancelled."""

    def __init__(self):
        super().__init__()
        self.reached = threading.Event()
        self.abandoned = threading.Event()

    def hold(self, cancelled):
        self.reached.set()
        while not self.is_set():
            if cancelled.is_set():
                return self.abandoned.set()
            time.sleep(0.005)


_ANSWER, _REPLY = "answer", "write_reply"
_MEDIA = {"generate_image": "a picture", "edit_image": "a picture", "speak": "audio"}
_NOTHING_SPECIAL = {
    frozenset(answer): answer for answer in [{"object": "it", "means": "single"}, {"days": []}, {"sum": None}]
}


class ScriptedEngine:
    """With a family's template it is driven natively, and otherwise it is guided. Every check finds nothing wrong."""

    device = "script"

    def __init__(self, native=False):
        self.native = native
        self.tokenizer = byte_tokenizer(native)
        self.prompts, self.generations, self.decision_prompts, self.summarised = [], [], [], []
        self.table_questions, self.noted, self.while_noting = [], [], None
        self.read_ahead, self.while_reading_ahead = [], None
        self._replies, self._steps, self._arguments, self._labels = deque(), deque(), deque(), deque()
        self._answers, self._picked = [], None

    def chat_model(self, context_length=8192):
        tokenizer = byte_tokenizer(self.native)
        return ChatModel(self, tokenizer, context_length=context_length, default_max_tokens=2048, stop_tokens=[])

    def will_reply(self, *parts):
        """Each part is text, a `Pause` or an exception."""
        self._replies.append(parts)

    def will_choose(self, *steps, **arguments):
        """The next steps of a guided model: tools, or `answer`."""
        self._steps += steps
        if arguments:
            self.will_write(**arguments)

    def will_call(self, *calls, saying=""):
        """A native model's next step. Each call is a name and its arguments."""
        written = [json.dumps({"name": name, "arguments": arguments}) for name, arguments in calls]
        self.will_reply(saying, "\n".join(f"<tool_call>\n{call}\n</tool_call>" for call in written))

    def will_write(self, **arguments):
        self._arguments.append(arguments)

    def will_label(self, label):
        """The answer to the next question that allows it."""
        self._labels.append(label)

    def will_answer(self, cue, answer):
        """To every short question that holds `cue`."""
        self._answers.append((cue, answer))

    def forget_answers(self):
        self._answers.clear()

    def generate(self, generation, cancelled):
        remaining = generation.max_tokens
        for part in self._script(generation):
            if isinstance(part, Exception):
                raise part
            if isinstance(part, Pause):
                part.hold(cancelled)
            else:
                tokens = self.tokenizer.encode(part, add_special_tokens=False)[:remaining]
                remaining -= len(tokens)
                yield from tokens
            if cancelled.is_set() or not remaining:
                return
        yield END_OF_TURN

    def close(self):
        pass

    def _script(self, generation):
        prompt = self.tokenizer.decode(generation.prompt)
        question = prompt.rpartition("<start_of_turn>user\n")[2].partition("<end_of_turn>")[0]
        if question.endswith("Answer yes or no."):
            return [next((answer for cue, answer in self._answers if cue in question and answer == "no"), "yes")]
        if (decision := self._decide(json.loads(generation.schema or "{}"), prompt, question)) is not None:
            return [*filter(None, [self.noted[1:] and self.while_noting]), json.dumps(decision)]
        if generation.max_tokens == 1:
            self.read_ahead.append(prompt)
            return [self.while_reading_ahead or "."]
        self.prompts.append(prompt)
        self.generations.append(generation)
        return self._replies.popleft() if self._replies else ["Fine."]

    def _decide(self, schema, prompt, question):
        keys = {key for option in schema.get("anyOf", [schema]) for key in option.get("properties", {})}
        for cue, answer in self._answers:
            if cue in question and isinstance(answer, dict) and answer.keys() == keys:
                return answer
        if "select" in keys:
            self.table_questions.append((question, schema))
            filled = (answer for cue, answer in self._answers if cue in question and "kind" in answer)
            return next(filled, {"kind": "none"})
        if keys == {"sql"}:
            return {"sql": ""}
        if "notes" in keys:
            self.noted.append(question)
            facts = re.findall(r"Fact \w+\.", question)
            return {"gist": "Routine matters.", "notes": facts[:4]} if "gist" in keys else {"notes": facts}
        if "facts" in keys:
            self.summarised.append(question)
            return {"facts": re.findall(r"Fact \w+\.", question), "gist": "things"}
        if "about" in keys and not (self._arguments and "about" in self._arguments[0]):
            return {"about": ""}
        if keys == {"parts"} and self._picked == "remember":
            return {"parts": [{"fact": "It"}]}
        if keys == {"parts"}:
            return {"parts": [{"do": "It"}] * (1 + len(self._steps))}
        if keys == {"wants"}:
            return {"wants": [_MEDIA.get(step, "text") for step in [self._picked, *self._steps]]}
        if frozenset(keys) in _NOTHING_SPECIAL:
            return _NOTHING_SPECIAL[frozenset(keys)]
        if keys == {"answer"}:
            return {"answer": "yes"}
        if "enum" in schema:
            decision = self._label(schema["enum"], question)
        elif schema and self._arguments:
            decision = self._arguments.popleft()
        else:
            return None
        self.decision_prompts.append(prompt)
        return decision

    def _label(self, options, question):
        if self._labels and self._labels[0] in options:
            return self._labels.popleft()
        if "Task: " in question:
            return next((answer for cue, answer in self._answers if cue in question and answer in options), "none")
        if question.startswith("Tools:"):
            step = self._steps.popleft() if self._steps else _ANSWER
            self._picked = step
            return step if step in options else _REPLY if _REPLY in options else options[0]
        usual = ["personal", "overview", "It only gives information", "to have something done", "asks for a picture"]
        return next(label for label in [*usual, "a picture or audio"] if label in options)


class ScriptedViewer:
    def __init__(self):
        self.seen = []

    def prepare(self, request, pictures):
        self.seen.append((request.messages[-1].text, pictures))
        return lambda job: Generated(f"A picture {pictures[0].width} wide.", "stop", Usage())


class ScriptedPainter:
    def __init__(self):
        self.requests, self.originals = [], []
        self.pause = None

    def paint(self, request, job):
        self.requests.append(request)
        for step in (1, 2):
            job.emit(ImageProgress(step=step, steps=2, preview=PREVIEW if request.previews else None))
            if self.pause:
                self.pause.hold(job.cancelled)
            job.raise_if_cancelled()
        return GeneratedImage(b64_json=base64.b64encode(picture()).decode(), seed=request.seed or 7)

    def edit(self, request, original, job):
        self.originals.append(original)
        return self.paint(request, job)


class ScriptedSpeaker:
    def __init__(self):
        self.voices = ["first", "second"]
        self.said = []

    def voice_for(self, language):
        if language not in ("en", "de"):
            raise Unavailable("None is scripted.")
        return "first" if language == "en" else "second"

    def language_of(self, voice):
        return "en" if voice == "first" else "de"

    def speak(self, text, voice, speed, job):
        self.said.append((text, voice))
        return Speech(bytes(2 * 11025), 22050)


class ScriptedTranscriber:
    def __init__(self):
        self.hears = "What time is it?"
        self.languages, self.segments = [], []
        self.pause = None
        self.phrases, self.heard_live = deque(), []

    def detect_voice(self, audio, state):
        """Whatever is loud."""
        frames = np.frombuffer(audio, np.int16).reshape(-1, 512)
        return VoiceActivity(probabilities=(abs(frames).mean(axis=1) > 300).astype(float).tolist(), state="")

    def transcribe(self, recording, options, job):
        self.languages.append(options.language)
        if options.live:
            self.heard_live.append((len(recording.read()) / 32_000, options.prompt))
            self.hears = self.phrases.popleft() if self.phrases else self.hears
        job.emit(TranscriptDelta(delta=self.hears))
        if self.pause:
            job.emit(TranscriptProgress(position=120, duration=3600))
            self.pause.hold(job.cancelled)
        return Transcription(text=self.hears, language="en", segments=self.segments)


class WordEncoders:
    """Texts are as close as the words that they share."""

    dimensions = 256

    def __init__(self):
        self.embedded = []

    def embed(self, texts):
        self.embedded += texts
        vectors = np.full((len(texts), self.dimensions), 1e-6, np.float32)
        for row, text in enumerate(texts):
            vectors[row, [zlib.crc32(word.encode()) % self.dimensions for word in _words(text)]] = 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def rerank(self, query, passages):
        return [len(_words(query) & _words(passage)) / max(1, len(_words(query))) for passage in passages]

    def count_tokens(self, texts):
        return sum(len(text.split()) for text in texts)


class WordEntailment:
    """A claim follows if most of its words are there, and is contradicted if just one of the two denies."""

    def judge(self, premise, claim):
        is_about_it = len(_words(claim) & _words(premise)) >= 0.6 * len(_words(claim)) > 0
        agrees = (" not " in premise) == (" not " in claim)
        return Odds(entailed=float(is_about_it and agrees), contradicted=float(is_about_it and not agrees))


def _words(text):
    return set(re.findall(r"\w{4,}", text.lower()))
