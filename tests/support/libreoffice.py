"""LibreOffice as a second opinion on what a file shows."""

import re
import subprocess
import unicodedata
from collections import Counter

import pypdfium2
from pypdfium2 import raw

_TOKEN = re.compile(r"\d+(?:[.,:/]\d+)*|[^\W\d_]+|[$€£%]")


def convert(paths, suffix, folder):
    profile = f"-env:UserInstallation={(folder.parent / 'profile').as_uri()}"
    command = ["soffice", "--headless", profile, "--convert-to", suffix, "--outdir", folder, *paths]
    subprocess.run(command, check=True, capture_output=True)
    return [folder / f"{path.stem}.{suffix}" for path in paths]


def printed(pdf):
    """With a space wherever the type changes size, so that an exponent or a note's mark is a figure of its own."""
    characters, last_size = [], 0
    for page in pypdfium2.PdfDocument(pdf):
        text = page.get_textpage()
        for index in range(text.count_chars()):
            size = round(raw.FPDFText_GetFontSize(text, index))
            character = chr(raw.FPDFText_GetUnicode(text, index))
            characters += [" " * (size != last_size), character]
            last_size = size
        characters.append("\n")
    return "".join(characters)


def stored(content):
    cells = (
        [part.text] if hasattr(part, "text") else [part.caption, *part.header, *(c for row in part.rows for c in row)]
        for part in content.parts
    )
    return "\n".join(text for texts in cells for text in texts)


def words_and_figures(text):
    return Counter(_TOKEN.findall(unicodedata.normalize("NFKC", text).lower()))
