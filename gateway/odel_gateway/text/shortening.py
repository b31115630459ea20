def shortened(text: str, head: int, tail: int = 0) -> str:
    return text if len(text) <= head + tail else f"{text[:head]} … {text[len(text) - tail :]}".rstrip()


def brief(words: str) -> str:
    """A request stands at the start or the end of a long message, and reading the middle would cost seconds."""
    return shortened(words, 500, 300)


def one_line(text: str, longest: int) -> str:
    return shortened(" ".join(text.split()), longest)
