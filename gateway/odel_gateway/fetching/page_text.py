"""The readable text of what a link leads to."""

import re

import turbohtml
from turbohtml import Markdown

from odel.errors import InvalidInput, TooLarge, UnsupportedMedia
from odel.media import TEXT, decode_text, identify

LARGEST_HTML_MB = 5

# NUL bytes are dropped before this is matched, so that it finds the tags of UTF-16 as well.
_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?(?>\s|<\?xml[^>]*>|<!--.*?-->)*+"
    rb"<(?:!doctype\s+html|html|head|body|meta|title|script|style|link|div|main|article|section|table|[uo]l|h[1-6]|p)[\s>/]",
    re.I | re.S,
)
# The parser reopens these elements in every later paragraph when they are left open, so that a crafted page takes a
# thousand times its size in memory. With a z before their names, they are plain inline elements.
_FORMATTING = ("a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u")
_FORMATTING_TAG = re.compile(
    r"(<\0?(?:/\0?)?)(?=(?:{})\0?[\s/>])([a-z])(\0?)".format(
        "|".join(r"\0?".join(tag) for tag in _FORMATTING)
    ).encode(),
    re.I,
)
_UNREAD = "title, script, style, template, svg, iframe, nav, [role=navigation], [hidden]:not([hidden=until-found])"
_STRUCK = "zs, zstrike, del, [style*='line-through' i]"
_NOTE_MARKS = "sup:has(> za[href*='#']), za[href*='#'] > sup"
# Plain-text layout pads every cell to its column's widest, which can multiply a page's size. Markdown does not.
_LAYOUT = Markdown(
    images=Markdown.Images(mode="ignore"),
    tables=Markdown.Tables(cell_blocks="text"),
    escaping=Markdown.Escaping(mode="none", asterisks=False, underscores=False),
    converters={"sup": lambda _, text: f"^{text}" if text.isalnum() else f"^({text})"},
)


def page_text(data: bytes, name: str) -> str:
    """HTML becomes Markdown, with its title first. Other text is given as it is."""
    is_html = _HTML_START.match(data[:65536].replace(b"\0", b"")) and not name.lower().endswith((".md", ".txt"))
    text = _html_text(data, name) if is_html else _plain_text(data, name)
    if not text:
        raise InvalidInput(f"{name} has no text. It may need a browser to run its scripts, so try another page.")
    return text


def _html_text(data: bytes, name: str) -> str:
    if len(data) > LARGEST_HTML_MB * 2**20:
        raise TooLarge(f"{name} is over {LARGEST_HTML_MB} MB of HTML. Attach the link instead.")
    page = turbohtml.parse(_FORMATTING_TAG.sub(rb"\1z\3\2\3", data), positions=False)
    title = page.select_one("title:not(svg title)")
    heading = "" if title is None else " ".join(title.text.split())
    body = page.remove(f"{_UNREAD}, {_STRUCK}, {_NOTE_MARKS}").to_markdown(_LAYOUT).strip()
    return f"{heading}\n\n{body}".strip() if body else ""


def _plain_text(data: bytes, name: str) -> str:
    if not data:
        return ""
    try:
        if identify(data, name).name == TEXT:
            return decode_text(data).strip()
    except (InvalidInput, UnsupportedMedia):
        pass
    raise InvalidInput(f"{name} is not a web page or UTF-8 text. Attach the link instead.")
