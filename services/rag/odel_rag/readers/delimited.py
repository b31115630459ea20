"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from odel.errors import InvalidInput
from odel_rag.parts import Content
from odel_rag.readers.decoding import text_of
from odel_rag.readers.file import File
from odel_rag.readers.grids import describe, table_of

# The comma loses a tie, since it also stands in prose and decimals.
_DELIMITERS = "\t;,|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[\r\n]+')
_SAMPLE_ROWS = 100

# The limit holds for the whole process, so it is lifted once and never fitted to one file.
csv.field_size_limit(2**31 - 1)


def read(file: File) -> Content:
    text = text_of(file)
    file.count_characters(len(text) - sum(map(text.count, f'{_DELIMITERS}" \r\n')))
    if hint := _EXCEL_HINT.match(text):
        text, delimiter = text[hint.end() :], hint[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(text, candidate))
    # A quote that is never closed would swallow the rest of the file as one cell, and this last line with it.
    *rows, last = csv.reader(io.StringIO(f"{text}\nend", newline=""), delimiter=delimiter, skipinitialspace=True)
    if last != ["end"]:
        message = f"{file.title} opens a quotation mark in row {len(rows) + 1} and never closes it. Mend that row."
        raise InvalidInput(message, code="unreadable_file")
    table = table_of(rows, file)
    return Content([table], f"a table with {describe(table)}")


def _regularity(text: str, delimiter: str) -> int:
    """How many rows it cuts to the same width. `csv.Sniffer` fails on title rows."""
    rows = islice(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True), _SAMPLE_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
