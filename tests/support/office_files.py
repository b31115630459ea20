"""Office files with the markup that Word and PowerPoint write, including what the Python libraries cannot make."""

import io
import zipfile

import docx
import openpyxl
import pptx
from docx.oxml import parse_xml
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.util import Cm

_SCHEMAS = "http://schemas.openxmlformats.org"
RELATIONSHIPS = f"{_SCHEMAS}/officeDocument/2006/relationships"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{name}"'
    for prefix, name in {
        "w": f"{_SCHEMAS}/wordprocessingml/2006/main",
        "m": f"{_SCHEMAS}/officeDocument/2006/math",
        "a": f"{_SCHEMAS}/drawingml/2006/main",
        "p": f"{_SCHEMAS}/presentationml/2006/main",
        "dgm": f"{_SCHEMAS}/drawingml/2006/diagram",
        "mc": f"{_SCHEMAS}/markup-compatibility/2006",
        "r": RELATIONSHIPS,
        "v": "urn:schemas-microsoft-com:vml",
    }.items()
)
STRUCK, HIDDEN = "<w:strike/>", "<w:vanish/>"
RAISED, LOWERED = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def unzipped(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def elements(markup):
    return list(parse_xml(f"<all {NAMESPACES}>{markup}</all>"))


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*pieces, properties=""):
    runs = "".join(piece if piece.startswith("<") else run(piece) for piece in pieces)
    return f"<w:p><w:pPr>{properties}</w:pPr>{runs}</w:p>"


def field(instruction, result="", form=""):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}">{data}</w:fldChar></w:r>'
        for kind, data in [("begin", form and f"<w:ffData>{form}</w:ffData>"), ("separate", ""), ("end", "")]
    )
    code = instruction if instruction.startswith("<") else f"<w:r><w:instrText>{instruction}</w:instrText></w:r>"
    return begin + code + (separate + run(result) if result else "") + end


def note_mark(number, kind="footnote"):
    return f'<w:r><w:rPr>{RAISED}</w:rPr><w:{kind}Reference w:id="{number}"/></w:r>'


def item(text, depth=0, number=90):
    return paragraph(text, properties=f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/></w:numPr>')


def list_definition(*levels, number=90):
    """Each level is its numerals, its pattern, its first number, and any further markup."""
    markup = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="{start}"/><w:numFmt w:val="{kind}"/>{"".join(more)}'
        f'<w:suff w:val="space"/><w:lvlText w:val="{pattern}"/></w:lvl>'
        for depth, (kind, pattern, start, *more) in enumerate(levels)
    )
    return f'<w:abstractNum w:abstractNumId="{number}">{markup}</w:abstractNum>' + list_use(number, number)


def list_use(number, definition, start=None):
    restart = f'<w:lvlOverride w:ilvl="0"><w:startOverride w:val="{start}"/></w:lvlOverride>' if start else ""
    return f'<w:num w:numId="{number}"><w:abstractNumId w:val="{definition}"/>{restart}</w:num>'


def table(*rows):
    """A cell is its content, or its content and its properties."""

    def cell(content, properties=""):
        content = content if content.startswith("<") else paragraph(content)
        return f"<w:tc><w:tcPr>{properties}</w:tcPr>{content}</w:tc>"

    cells = ("".join(cell(each) if isinstance(each, str) else cell(*each) for each in row) for row in rows)
    grid = '<w:gridCol w:w="2000"/>' * max(map(len, rows))
    return f"<w:tbl><w:tblGrid>{grid}</w:tblGrid>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def text_box(text):
    box = f"<v:textbox><w:txbxContent>{paragraph(text)}</w:txbxContent></v:textbox>"
    style = "position:absolute;margin-top:90pt;width:300pt;height:40pt"
    return f'<w:r><w:pict><v:rect style="{style}">{box}</v:rect></w:pict></w:r>'


def word_document(*blocks, numbering="", styles="", footnotes=(), endnotes=()):
    document = docx.Document()
    document.element.body[:0] = elements("".join(blocks))
    document.styles.element.extend(elements(styles))
    lists = document.part.numbering_part.element
    for entry in elements(numbering):
        lists.insert(0 if entry.tag.endswith("abstractNum") else len(lists), entry)
    for kind, texts in (("footnote", footnotes), ("endnote", endnotes)):
        if texts:
            mark = f"<w:r><w:{kind}Ref/></w:r>"
            notes = "".join(
                f'<w:{kind} w:id="{n}">{paragraph(mark, text)}</w:{kind}>' for n, text in enumerate(texts, 2)
            )
            rules = "".join(
                f'<w:{kind} w:type="{rule}" w:id="{n}"><w:p/></w:{kind}>'
                for n, rule in enumerate(["separator", "continuationSeparator"])
            )
            content_type = f"application/vnd.openxmlformats-officedocument.wordprocessingml.{kind}s+xml"
            markup = f"<w:{kind}s {NAMESPACES}>{rules}{notes}</w:{kind}s>".encode()
            part = docx.opc.part.Part(PackURI(f"/word/{kind}s.xml"), content_type, markup, document.part.package)
            document.part.relate_to(part, f"{RELATIONSHIPS}/{kind}s")
    return document


def word(*blocks, **options):
    return saved(word_document(*blocks, **options))


def workbook(*rows, merged=()):
    """A cell is its value, or its value and its number format."""
    book = openpyxl.Workbook()
    for row, cells in enumerate(rows, start=1):
        for column, cell in enumerate(cells, start=1):
            value, code = cell if isinstance(cell, tuple) else (cell, None)
            written = book.active.cell(row, column, value)
            written.number_format = code or written.number_format
    for cells in merged:
        book.active.merge_cells(cells)
    return book


def deck_with_slide(layout=6):
    deck = pptx.Presentation()
    return deck, deck.slides.add_slide(deck.slide_layouts[layout])


def add_text(slide, markup, top=2):
    """From the paragraphs' own markup."""
    body = slide.shapes.add_textbox(Cm(1), Cm(top), Cm(22), Cm(4)).text_frame._txBody
    body[2:] = elements(markup)


def slide_run(text, attributes=""):
    return f"<a:r><a:rPr {attributes}/><a:t>{text}</a:t></a:r>"


def add_smart_art(slide, *nodes):
    """Each node is its text and the place of the node above it, counted from 1."""
    points = '<dgm:pt modelId="0" type="doc"/>' + "".join(
        f'<dgm:pt modelId="{n}"><dgm:t><a:bodyPr/><a:p>{slide_run(text)}</a:p></dgm:t></dgm:pt>'
        for n, (text, _) in enumerate(nodes, 1)
    )
    links = "".join(
        f'<dgm:cxn modelId="{n + 100}" srcId="{above}" destId="{n}" srcOrd="{n}" destOrd="0"/>'
        for n, (_, above) in enumerate(nodes, 1)
    )
    model = (
        f"<dgm:dataModel {NAMESPACES}><dgm:ptLst>{points}</dgm:ptLst><dgm:cxnLst>{links}</dgm:cxnLst></dgm:dataModel>"
    )
    content_type = "application/vnd.openxmlformats-officedocument.drawingml.diagramData+xml"
    part = Part(PackURI("/ppt/diagrams/data1.xml"), content_type, slide.part.package, model.encode())
    link = slide.part.relate_to(part, f"{RELATIONSHIPS}/diagramData")
    graphic = f'<a:graphic><a:graphicData><dgm:relIds r:dm="{link}"/></a:graphicData></a:graphic>'
    slide.shapes._spTree.extend(elements(f"<p:graphicFrame>{graphic}</p:graphicFrame>"))
