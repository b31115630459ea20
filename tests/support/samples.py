"""Files made on the spot."""

import io
import wave
from fractions import Fraction

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont


def picture(size=(40, 20), colour="red", image_format="PNG", mode="RGB", **options):
    file = io.BytesIO()
    Image.new(mode, size, colour).save(file, image_format, **options)
    return file.getvalue()


def paper(*rows):
    """A picture of print. A row is a line, or the cells of a line."""
    page = Image.new("RGB", (760, 480), "white")
    for top, row in enumerate(rows):
        for left, text in enumerate([row] if isinstance(row, str) else row):
            ImageDraw.Draw(page).text((40 + 420 * left, 40 + 56 * top), text, "black", ImageFont.load_default(32))
    return page


def encoded(image, image_format="JPEG", **options):
    file = io.BytesIO()
    image.save(file, image_format, **options)
    return file.getvalue()


def silence(seconds=1):
    file = io.BytesIO()
    with wave.open(file, "wb") as recording:
        recording.setparams((1, 2, 16000, 0, "NONE", ""))
        recording.writeframes(bytes(2 * 16000 * seconds))
    return file.getvalue()


def tone(seconds, rate=16000):
    return (10_000 * np.sin(2 * np.pi * 440 * np.arange(int(seconds * rate)) / rate)).astype(np.int16)


def recording(samples, container="wav", codec="pcm_s16le", rate=16000, layout="mono", **options):
    """From mono samples at 16 kHz."""
    file = io.BytesIO()
    with av.open(file, "w", format=container, options=options) as output:
        stream = output.add_stream(codec, rate, layout=layout)
        for start in range(0, len(samples), 16000):
            frame = av.AudioFrame.from_ndarray(samples[None, start : start + 16000], format="s16", layout="mono")
            # Without times, the AAC encoder writes packets that the container refuses at some lengths.
            frame.sample_rate, frame.pts, frame.time_base = 16000, start, Fraction(1, 16000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return file.getvalue()


def pdf(*pages):
    font = "/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type /Catalog /Pages 2 0 R>>", f"<</Type /Pages /Kids [{kids}] /Count {len(pages)}>>"]
    for text in pages:
        content = f"BT /F 10 Tf 20 700 Td ({text}) Tj ET"
        objects.append(f"<</Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] {font} /Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(content)}>>\nstream\n{content}\nendstream")
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, start=1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def docx(paragraph, rows=()):
    from docx import Document

    document = Document()
    document.add_paragraph(paragraph)
    table = document.add_table(0, 2)
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()
