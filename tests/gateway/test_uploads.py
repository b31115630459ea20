import io
import struct
import tracemalloc
import zipfile

import pytest

from odel.errors import InvalidInput, UnsupportedMedia
from odel.media import DOCX, TEXT
from odel.media_files import identify_file
from tests.support import samples
from tests.support.servers import error_of

MB = 2**20
MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}


def opening(names):
    return f'--b\r\nContent-Disposition: form-data; name="file"; {names}\r\n\r\n'.encode()


def upload(stack, path, names, content=b"size,price\nS,3\n"):
    return stack.http.post(path, content=opening(names) + content + b"\r\n--b--\r\n", headers=MULTIPART)


@pytest.mark.parametrize(
    "names",
    [
        "filename*=utf-8''gr%C3%B6%C3%9Fe.csv",
        "filename=\"=?utf-8?B?Z3LDtsOfZS5jc3Y=?=\"; filename*=utf-8''gr%C3%B6%C3%9Fe.csv",
        "filename*=iso-8859-1'de'gr%F6%DFe.csv",
        'filename="größe.csv"',
    ],
)
def test_a_name_beyond_ascii_is_kept_however_it_is_sent(stack, names):
    assert upload(stack, "/files", names).json()["name"] == "größe.csv"
    assert upload(stack, "/collections/a/documents", names).json()["documents"][0]["id"] == "größe.csv"


def rf64(frames):
    sizes = struct.pack("<4sIQQQI", b"ds64", 28, 72 + 2 * frames, 2 * frames, frames, 0)
    form = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, 16000, 32000, 2, 16)
    return b"RF64\xff\xff\xff\xffWAVE" + sizes + form + b"data\xff\xff\xff\xff" + bytes(2 * frames)


def test_an_rf64_recording_is_accepted_and_heard(stack):
    file = stack.http.post("/files", files={"file": ("long.wav", rf64(16000))}).json()
    assert (file["kind"], stack.chat(attachments=[file["id"]])["transcript"]) == ("audio", "What time is it?")


def answer_and_peak_memory(stack, path, name, pieces):
    body = [opening(f'filename="{name}"'), *pieces, b"\r\n--b--\r\n"]
    tracemalloc.start()
    try:
        return stack.http.post(path, content=iter(body), headers=MULTIPART), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_large_upload_is_stored_whole_without_being_held_in_memory(stack):
    pieces = [b"line\n" * 20_000] * 400
    answer, peak = answer_and_peak_memory(stack, "/files", "a.txt", pieces)
    assert peak < 10 * MB
    assert stack.http.get(answer.json()["url"]).content == b"".join(pieces)


@pytest.mark.parametrize("path", ["/chat", "/collections/a/documents"])
def test_a_large_recording_reaches_stt_whole_without_being_held_in_memory(stack, monkeypatch, path):
    def measuring(recording, *rest):
        sizes.append(recording.seek(0, io.SEEK_END))
        return transcribe(recording, *rest)

    pieces, sizes, transcribe = [samples.silence(), *[bytes(100_000)] * 300], [], stack.stt.transcribe
    monkeypatch.setattr(stack.stt, "transcribe", measuring)
    stack.chat("This first turn loads what any turn needs.")
    answer, peak = answer_and_peak_memory(stack, path, "a.wav", pieces)
    assert (answer.status_code, sizes) == (200, [sum(map(len, pieces))])
    assert peak < 15 * MB


def test_each_of_many_files_in_a_request_keeps_its_own_bytes(stack):
    files = [(f"{number}.txt", f"Text {number} ".encode() * 3000 * number) for number in range(1, 6)]
    attached = stack.events("Keep", files)[0]["attachments"]
    assert [(file["name"], stack.http.get(file["url"]).content) for file in attached] == files


def test_an_upload_that_breaks_off_leaves_nothing(stack):
    response = stack.http.post("/files", content=opening('filename="a.txt"') + b"half", headers=MULTIPART)
    error_of(response, 422)
    assert list((stack.shared.data_dir / "gateway" / "files").iterdir()) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(4))
def test_a_large_text_is_known_wherever_its_opening_ends(encoding, shift):
    assert identify_file(io.BytesIO(("a" * shift + "😀" * MB).encode(encoding)), "a.txt").name == TEXT


def test_a_large_office_file_is_known_by_its_end():
    def padded(data):
        with zipfile.ZipFile(file := io.BytesIO(data), "a") as archive:
            archive.writestr("media/film", bytes(2 * MB))
        return file

    assert identify_file(padded(samples.docx("Words")), "a.docx").name == DOCX
    with pytest.raises(UnsupportedMedia, match="application/zip"):
        identify_file(padded(b""), "a.zip")
    with pytest.raises(InvalidInput, match="cut short"):
        identify_file(io.BytesIO(padded(samples.docx("Words")).getvalue()[: -MB // 2]), "a.docx")
    with pytest.raises(InvalidInput, match="encrypted"):
        identify_file(
            io.BytesIO(b"\xd0\xcf\x11\xe0" + bytes(3 * MB) + "EncryptedPackage".encode("utf-16-le")), "a.docx"
        )
