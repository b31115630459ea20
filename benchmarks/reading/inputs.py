"""Files of any size, ordinary and awkward. Each maker takes a number of units: paragraphs, rows or pages."""

import io
import json
import zipfile
from collections.abc import Callable, Mapping, Sequence

_LINE = "The tenant pays 950 euros on the first day of each month."
_LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def repeated(pattern: str, count: int) -> str:
    return "".join(pattern.replace("@", str(number)) for number in range(1, count + 1))


def zipped(members: Mapping[str, str]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file.getvalue()


def _office(main: str, markup: str, linked: Mapping[str, str]) -> bytes:
    """Each linked part lies beside the main one, and has its name for its id and its kind."""
    folder, name = main.split("/")
    links = "".join(f'<Relationship Id="{part}" Type="{_LINKS}/{part}" Target="{part}.xml"/>' for part in linked)
    return zipped(
        {
            "_rels/.rels": f'<r><Relationship Id="1" Type="{_LINKS}/officeDocument" Target="{main}"/></r>',
            main: f'<main xmlns:r="{_LINKS}">{markup}</main>',
            f"{folder}/_rels/{name}.rels": f"<r>{links}</r>",
            **{f"{folder}/{part}.xml": f"<part>{text}</part>" for part, text in linked.items()},
        }
    )


def docx(body: str) -> bytes:
    level = '<lvl ilvl="0"><start val="1"/><numFmt val="decimal"/><lvlText val="%1."/></lvl>'
    numbering = f'<abstractNum abstractNumId="1">{level}</abstractNum><num numId="1"><abstractNumId val="1"/></num>'
    return _office("word/document.xml", f"<body>{body}</body>", {"numbering": numbering})


def xlsx(rows: str, merges: str = "", strings: str = "") -> bytes:
    styles = '<cellXfs><xf numFmtId="0"/><xf numFmtId="4"/></cellXfs>'
    parts = {"worksheet": f"<sheetData>{rows}</sheetData>{merges}", "styles": styles, "sharedStrings": strings}
    return _office("xl/workbook.xml", '<sheets><sheet name="A" r:id="worksheet"/></sheets>', parts)


def pptx(slides: int, shapes: int = 5) -> bytes:
    tree = repeated(f"<sp><txBody><p><r><t>@ {_LINE}</t></r></p></txBody></sp>", shapes)
    listing = "<sldIdLst>" + '<sldId r:id="slide"/>' * slides + "</sldIdLst>"
    return _office("ppt/presentation.xml", listing, {"slide": f"<cSld><spTree>{tree}</spTree></cSld>"})


def pdf(pages: int, lines: int = 20, columns: int = 1) -> bytes:
    height, width = 12 * lines + 40, 300 * columns + 40
    content = "".join(
        f"BT /F 10 Tf {20 + 300 * column} {20 + 12 * line} Td ({_LINE}) Tj ET "
        for line in range(lines)
        for column in range(columns)
    )
    font = "/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>"
    kids = " ".join(f"{4 + page} 0 R" for page in range(pages))
    objects = ["<</Type /Catalog /Pages 2 0 R>>", f"<</Type /Pages /Kids [{kids}] /Count {pages}>>"]
    objects += [f"<</Length {len(content)}>>\nstream\n{content}\nendstream"]
    objects += [f"<</Type /Page /Parent 2 0 R /MediaBox [0 0 {width} {height}] {font} /Contents 3 0 R>>"] * pages
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, start=1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def opendocument(kind: str, body: str, styles: str = "", **members: str) -> bytes:
    """`kind` is text or spreadsheet."""
    markup = f"<automatic-styles>{styles}</automatic-styles><body><{kind}>{body}</{kind}></body>"
    content = f'<content xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0">{markup}</content>'
    return zipped({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content, **members})


def ods(rows: str, styles: str = "") -> bytes:
    return opendocument("spreadsheet", f'<table name="A">{rows}</table>', styles)


def epub(chapters: Sequence[str], members: Mapping[str, str] | None = None) -> bytes:
    items = repeated('<item id="c@" href="text/part%20@.xhtml"/>', len(chapters))
    spine = repeated('<itemref idref="c@"/>', len(chapters))
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<c><rootfiles><rootfile full-path="book/it.opf"/></rootfiles></c>',
            "book/it.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
            **{f"book/text/part {number}.xhtml": text for number, text in reversed([*enumerate(chapters, start=1)])},
            **(members or {}),
        }
    )


def rtf(body: str) -> str:
    return "{\\rtf1\\ansi " + body + "}"


_RUN = f"<r><t>{_LINE}</t></r>"
_SHEET_ROW = '<row r="@"><c t="inlineStr"><is><t>item @</t></is></c><c s="1"><v>@.5</v></c><c><v>@</v></c></row>'
_NUMBERED = '<pPr><numPr><numId val="1"/></numPr></pPr>'
_ODS_ROW = "<table-row><table-cell><p>item @</p></table-cell><table-cell><p>@.50</p></table-cell></table-row>"
_MESSAGE = f"From ann Mon May  6 09:00:00 2024\nFrom: Ann\nSubject: Rent @\n\n{_LINE}\n\n"

GROWING: dict[str, tuple[int, Callable[[int], str | bytes]]] = {
    "prose.txt": (6000, lambda n: repeated(f"@ {_LINE}\n", n)),
    "no breaks.txt": (37_000, lambda n: "abcdefghij" * n),
    "one sentence.txt": (37_000, lambda n: "abcd efgh " * n),
    "minified JSON.txt": (15_000, lambda n: json.dumps([{"id": k, "a": [k]} for k in range(n)], separators=(",", ":"))),
    "Windows-1252.txt": (6000, lambda n: repeated(f"£@ {_LINE}\n", n).encode("cp1252")),
    "rows.csv": (5000, lambda n: repeated("item @,@.5,Oslo\n", n)),
    "one wide row over short ones.csv": (2000, lambda n: repeated("column @,", n) + "\n" + "a\n" * n),
    "one vast cell.csv": (30_000, lambda n: "a,b\n1," + "abcdefghij" * n),
    "records.jsonl": (5000, lambda n: repeated(f'{{"id": @, "text": "{_LINE}"}}\n', n)),
    "prose.md": (1000, lambda n: repeated(f"# Part @\n\n- {_LINE}\n\n", n)),
    "wide tables of short rows.md": (10, lambda n: ("|a" * 250 + "\n" + "|-" * 250 + "\n" + "|b\n" * 250 + "\n") * n),
    "unclosed marks.md": (10_000, lambda n: "a ~~b <s> " * n + "`" * n),
    "prose.html": (2000, lambda n: repeated(f"<p><b>@</b> {_LINE}</p>", n)),
    "table.html": (1000, lambda n: "<table>" + repeated("<tr><td rowspan=2>@<td>a<tr><td>b", n)),
    "unclosed font tags.html": (1500, lambda n: repeated("<p><font size=@>word ", n)),
    "nested tables.html": (1000, lambda n: "<table><td>word " * n),
    "styled.html": (
        1000,
        lambda n: f"<style>{repeated('.c@{display:block}', 200)}</style>" + "<i class=c7>word</i>" * n,
    ),
    "clauses.docx": (1000, lambda n: docx(f"<p>{_NUMBERED}{_RUN}</p>" * n)),
    "one paragraph.docx": (2000, lambda n: docx(f"<p>{_RUN * n}</p>")),
    "merged table.docx": (
        500,
        lambda n: docx(
            "<tbl>" + f"<tr><tc><tcPr><vMerge/></tcPr><p>{_RUN}</p></tc><tc><p>{_RUN}</p></tc></tr>" * n + "</tbl>"
        ),
    ),
    "rows.xlsx": (2000, lambda n: xlsx(repeated(_SHEET_ROW, n))),
    "merged rows.xlsx": (2000, lambda n: xlsx(repeated(_SHEET_ROW, n), repeated('<mergeCell ref="C@:Z@"/>', n))),
    "clauses.odt": (
        1000,
        lambda n: opendocument("text", f"<list>{f'<list-item><p>{_LINE}</p></list-item>' * n}</list>"),
    ),
    "rows.ods": (1000, lambda n: ods(repeated(_ODS_ROW, n))),
    "chapters.epub": (100, lambda n: epub([f"<p>{_LINE}</p>" * 10] * n)),
    "prose.rtf": (2000, lambda n: rtf(repeated(rf"{{\b @}} {_LINE}\par ", n))),
    "table.rtf": (1000, lambda n: rtf(repeated(r"\trowd\cellx900\cellx1800\intbl item @\cell @\cell\row ", n))),
    "messages.mbox": (200, lambda n: repeated(_MESSAGE, n)),
    "records.json": (2000, lambda n: json.dumps([{"id": k, "text": _LINE} for k in range(n)])),
    "records with no key in common.json": (2000, lambda n: json.dumps([{f"key {k}": k} for k in range(n)])),
    "functions.py": (5000, lambda n: repeated("def f@():\n    return @\n\n", n)),
    "cues.srt": (3000, lambda n: repeated(f"@\n00:00:01,000 --> 00:00:02,000\n{_LINE}\n\n", n)),
    "unclosed tags.vtt": (10_000, lambda n: "00:01.000 --> 00:02.000\n" + "<v a <s> {\\b <i " * n),
    "slides.pptx": (200, pptx),
    "one full slide.pptx": (1000, lambda n: pptx(1, shapes=n)),
    "pages.pdf": (10, pdf),
    "one long page of two columns.pdf": (100, lambda n: pdf(1, lines=n, columns=2)),
    "one wide page.pdf": (40, lambda n: pdf(1, columns=n)),
}
"""By file name, the smaller size and the maker."""

PAST_A_LIMIT: dict[str, Callable[[], str | bytes]] = {
    "51 MB.txt": lambda: "a" * 51 * 2**20,
    "40 million characters.txt": lambda: "word " * 8_000_000,
    "40 million characters.csv": lambda: "item,12345\n" * 4_000_000,
    "40 million characters.md": lambda: "- word\n" * 6_000_000,
    "40 million characters.html": lambda: f"<p>{_LINE}" * 700_000,
    "40 million characters.jsonl": lambda: repeated(f'{{"text": "@ {_LINE}"}}\n', 600_000),
    "40 million characters.docx": lambda: docx(f"<p>{_RUN}</p>" * 700_000),
    "zip bomb.docx": lambda: docx(" " * 201 * 2**20),
    "one long string in every cell.xlsx": lambda: xlsx(
        '<row><c t="s"><v>0</v></c></row>' * 100_000, strings=f"<si><t>{'a' * 30_000}</t></si>"
    ),
    "overlapping merges.xlsx": lambda: xlsx(
        repeated(_SHEET_ROW, 3000), repeated('<mergeCell ref="A@:XFD1048576"/>', 3000)
    ),
    "vast spans.html": lambda: "<table><tr>" + "<td rowspan=65534 colspan=1000>a" * 1000 + "<tr><td>b" * 1000,
    "one cell repeated.ods": lambda: ods(
        '<table-row number-rows-repeated="1048576">'
        '<table-cell number-columns-repeated="16384"><p>a</p></table-cell></table-row>'
    ),
    "one long key over every value.json": lambda: json.dumps({"a" * 100_000: {str(k): k for k in range(100_000)}}),
    "deep nesting.rtf": lambda: rtf("{" * 1_000_000),
    "deep nesting.eml": lambda: "Content-Type: message/rfc822\n\n" * 10_000,
    "5,000 chapters.epub": lambda: epub(["a"] * 5000),
    "deep nesting.docx": lambda: docx("<tbl><tr><tc>" * 10_000 + "</tc></tr></tbl>" * 10_000),
    "deep nesting.jsonl": lambda: "[" * 1_000_000,
    "5,000 slides.pptx": lambda: pptx(5000),
    "5,000 pages.pdf": lambda: pdf(5000),
}
