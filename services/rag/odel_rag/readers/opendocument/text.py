"""ODT, as Writer shows it with all tracked changes accepted."""

from typing import cast

from odel_rag.parts import Content, joined, margin_lines
from odel_rag.readers.file import File
from odel_rag.readers.markup import attribute, descendants, find
from odel_rag.readers.opendocument import content_member
from odel_rag.readers.opendocument.flow import Flow
from odel_rag.readers.opendocument.styles import Styles, margins, shared_styles


def read(file: File) -> Content:
    content = content_member(file)
    # libxml2 counts many times faster than the paragraphs can be read.
    file.limits.check_characters(int(cast(float, content.root.xpath("string-length(normalize-space())"))), file.title)
    shared, automatic = shared_styles(content), find(content.root, "automatic-styles")
    styles, body = Styles(shared, automatic), find(content.root, "body/text")
    if body is None:
        return Content([])
    parts = list(joined(Flow(content, styles, body).parts(body)))
    pages = {"Standard", *(attribute(style, "master-page-name") for style in descendants(automatic, "style"))}
    in_margins = Flow(content, Styles(shared, find(shared, "automatic-styles")))
    return Content([*parts, margin_lines(part for each in margins(shared, pages) for part in in_margins.parts(each))])
