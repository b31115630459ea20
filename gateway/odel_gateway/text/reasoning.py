"""Reasoning that a server leaves in the reply's text, between `<think>` and `</think>` at its start."""

_OPEN, _CLOSE = "<think>", "</think>"


class ThinkSplitter:
    """The result is the same however the text is cut."""

    def __init__(self) -> None:
        self._state = "start"
        self._held = ""

    def feed(self, text: str) -> tuple[str, str]:
        """The reasoning and the reply that are now certain."""
        text, reasoning, self._held = self._held + text, "", ""
        if self._state == "start":
            if text.lstrip().startswith(_OPEN):
                self._state, text = "reasoning", text.lstrip().removeprefix(_OPEN)
            elif _OPEN.startswith(text.lstrip()):
                self._held, text = text, ""
            else:
                self._state = "reply"
        if self._state == "reasoning":
            reasoning, closed, text = text.partition(_CLOSE)
            if closed:
                self._state = "gap"
            elif (start := reasoning.rfind("<")) >= 0 and _CLOSE.startswith(reasoning[start:]):
                reasoning, self._held = reasoning[:start], reasoning[start:]
        if self._state == "gap" and (text := text.lstrip()):
            self._state = "reply"
        return reasoning, text

    def flush(self) -> tuple[str, str]:
        held, self._held = self._held, ""
        return (held, "") if self._state == "reasoning" else ("", held)
