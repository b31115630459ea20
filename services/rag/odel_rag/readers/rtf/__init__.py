"""RTF. It is read here because striprtf keeps struck-out and hidden text, and turns 10 with a raised 6 into 106."""

from odel_rag.parts import Content, joined, margin_lines
from odel_rag.readers.file import File
from odel_rag.readers.rtf.interpreter import Interpreter


def read(file: File) -> Content:
    interpreter = Interpreter(file)
    interpreter.run()
    if interpreter.html is not None:
        from odel_rag.readers import html

        return html.read_markup("".join(interpreter.html), file)
    return Content([*joined(interpreter.body.finish()), margin_lines(interpreter.margins)])
