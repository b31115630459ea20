"""`odel chat`."""

import sys
import uuid
from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path
from typing import Any

import platformdirs
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import NestedCompleter, PathCompleter
from prompt_toolkit.history import FileHistory
from rich.console import Console

from odel.cli.options import printable
from odel.cli.terminal.approvals import settle_approval
from odel.cli.terminal.files import Upload, read_typed_path, save_picture, take_inline_files
from odel.cli.terminal.reply_view import ReplyView
from odel.cli.terminal.sound import Player, record
from odel.cli.terminal.time_zone import stream_in_own_zone
from odel.client import Odel
from odel.errors import InvalidInput, OdelError, Unavailable
from odel.wire.events import ApprovalNeededEvent, AudioEvent, Event, ImageEvent, StartEvent

_HELP = """\
/attach PATH   Send a file with the next message. <img>PATH<img> in a message does the same.
/record        Speak your message.
/speak         Turn spoken replies on or off.
/retry         Answer the last message again.
/undo          Forget the last message and its reply.
/clear         Start a new conversation.
/model [NAME]  List the models, or choose one.
/agent [NAME]  List the agents, or choose one.
/quit          Leave, as Ctrl-D does. Ctrl-C stops only the reply."""


class Session:
    def __init__(self, odel: Odel, fields: dict[str, Any], output: Path) -> None:
        self._odel = odel
        self._fields = fields | {"conversation_id": fields["conversation_id"] or _new_conversation()}
        self._output = output
        self._attached: list[Upload] = []
        self._player: Player | None = None
        self._console = Console(markup=False, highlight=False, emoji=False)
        self._commands: dict[str, Callable[[str], None]] = {
            "/attach": self._attach,
            "/record": self._record,
            "/speak": self._toggle_speech,
            "/retry": lambda _: self._show(odel.retry(self._fields["conversation_id"])),
            "/undo": self._undo,
            "/clear": self._clear,
            "/model": lambda name: self._choose("model", name, odel.models()),
            "/agent": lambda name: self._choose("agent", name, [agent.name for agent in odel.agents()]),
            "/help": lambda _: self._console.print(_HELP),
            "/quit": _quit,
        }

    def run(self) -> None:
        model = self._odel.health().services["llm"].model
        self._say(f"Odel{f', with {model}' if model else ''}. /help lists the commands.")
        if self._fields["speak"]:
            self._ensure_player()
        prompt = self._prompt()
        while True:
            try:
                self._handle(prompt.prompt("\n> ").strip())
            except KeyboardInterrupt:
                self._hush()
            except EOFError:
                return
            except OdelError as error:
                self._say(error.message, "red")

    def _prompt(self) -> PromptSession[str]:
        history = platformdirs.user_state_path("odel", ensure_exists=True) / "history"
        history.touch(mode=0o600)
        completions: dict[str, Any] = dict.fromkeys(self._commands) | {"/attach": PathCompleter(expanduser=True)}
        prompt = PromptSession[str](
            history=FileHistory(history),
            completer=NestedCompleter.from_nested_dict(completions),
            complete_while_typing=False,
            reserve_space_for_menu=0,
        )
        prompt.default_buffer.on_text_changed += lambda _: self._hush()
        return prompt

    def _handle(self, line: str) -> None:
        name, _, argument = line.partition(" ")
        if name in self._commands:
            self._commands[name](argument.strip())
        elif name.startswith("/") and name[1:].isalpha():
            raise InvalidInput(f"There is no command {name}. /help lists them.")
        elif line or self._attached:
            self._send(*take_inline_files(line))

    def _send(self, message: str, files: list[Upload]) -> None:
        self._show(stream_in_own_zone(self._odel, message or None, files=[*self._attached, *files], **self._fields))

    def _show(self, turn: Generator[Event, None, None]) -> None:
        with ReplyView(self._console) as view:
            try:
                with closing(turn):
                    for event in turn:
                        view.show(event)
                        self._act_on(event, view)
            except KeyboardInterrupt:
                view.remark("Stopped.", "red")
                raise

    def _act_on(self, event: Event, view: ReplyView) -> None:
        try:
            if isinstance(event, StartEvent):
                # Only now, so that a message that is refused loses none of them.
                self._attached.clear()
            elif isinstance(event, ApprovalNeededEvent):
                with view.paused():
                    settle_approval(self._odel, event, sys.stdout)
            elif isinstance(event, ImageEvent):
                view.remark(f"Saved {save_picture(self._odel, event, self._output)}", "green")
            elif isinstance(event, AudioEvent):
                self._ensure_player().play(self._odel.download(event.file_id))
        except (InvalidInput, Unavailable) as error:
            view.remark(error.message, "red")

    def _attach(self, path: str) -> None:
        if not path:
            self._attached.clear()
            return self._say("Nothing is attached now. Name a file to attach it.")
        self._attached.append(read_typed_path(path))
        self._say(f"Attached: {', '.join(name for name, _ in self._attached)}. A bare /attach drops them.")

    def _record(self, _: str) -> None:
        self._send("", [("recording.wav", record(until=lambda: input("Recording. Press Enter to send it. ")))])

    def _toggle_speech(self, _: str) -> None:
        self._ensure_player()
        self._fields["speak"] = not self._fields["speak"]
        self._say(f"Replies are {'spoken' if self._fields['speak'] else 'silent'}.")

    def _undo(self, _: str) -> None:
        self._odel.undo(self._fields["conversation_id"])
        self._say("The last message and its reply are forgotten.")

    def _clear(self, _: str) -> None:
        self._fields["conversation_id"] = _new_conversation()
        self._attached.clear()
        self._console.clear()
        self._say("This is a new conversation.")

    def _choose(self, field: str, name: str, choices: list[str]) -> None:
        if name and name not in choices:
            raise InvalidInput(f"There is no {field} '{name}'. Choose from {', '.join(choices)}.")
        self._fields[field] = name or self._fields[field]
        self._say(f"The {field} is now {name}." if name else ", ".join(choices))

    def _ensure_player(self) -> Player:
        self._player = self._player or Player(lambda problem: self._say(problem, "red"))
        return self._player

    def _hush(self) -> None:
        if self._player:
            self._player.stop()

    def _say(self, text: str, style: str = "dim") -> None:
        self._console.print(printable(text), style=style)


def _new_conversation() -> str:
    return f"chat_{uuid.uuid4().hex[:16]}"


def _quit(_: str) -> None:
    raise EOFError
