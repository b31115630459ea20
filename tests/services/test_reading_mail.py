from email.message import EmailMessage

import compressed_rtf
import pytest

from odel.errors import ClientError, TooLarge
from odel_rag.chunking import chunk
from tests.support import samples
from tests.support.office_files import saved, workbook
from tests.support.outlook import compound, message
from tests.support.reading import lines, notices, read, texts


def mail(text="See you.", subject="Rent", **attachments):
    letter = EmailMessage()
    letter["From"], letter["Subject"] = "Jörg <j@example.org>", subject
    letter.set_content(text)
    for name, data in attachments.items():
        letter.add_attachment(data, "application", "octet-stream", filename=name.replace("_", "."))
    return letter


def places(data, name="it.eml", **limits):
    return {piece.place: piece.text for piece in chunk(read(data, name, **limits).parts)}


def test_a_message_is_read_from_its_html_with_its_headers():
    letter = mail("The fee is 4055 for 106.", "Größe")
    letter.add_alternative("<p>The fee is <s>40</s>55 for 10<sup>6</sup>.", subtype="html")
    assert texts(bytes(letter), "it.eml") == ["From: Jörg <j@example.org>\nSubject: Größe\n\nThe fee is 55 for 10^6."]
    assert "struck-out" in notices(bytes(letter), "it.eml")


def test_a_source_names_the_attachment_and_the_place_in_it():
    letter = mail(größe_pdf=samples.pdf("One", "Two"), it_xlsx=saved(workbook(["zip"], [(2134, "00000")])))
    letter.add_attachment(mail("Forwarded.", "Old", note_txt=b"Deep"))
    found = places(bytes(letter))
    assert "Attached: größe.pdf, it.xlsx, Old" in found[None]
    assert found["attachment größe.pdf, page 2"] == "Two"
    assert found["attachment it.xlsx, sheet Sheet"] == "zip\n02134"
    assert found["attachment Old"].endswith("Forwarded.")
    assert found["attachment Old, attachment note.txt"] == "Deep"


def test_an_attachment_that_cannot_be_read_costs_only_itself_and_a_logo_gets_no_notice():
    data = bytes(mail(bad_pdf=b"%PDF-1.4 and no more", logo_png=samples.picture(), good_txt=b"Fine"))
    (notice,) = read(data, "it.eml").notices
    assert (notice.code, notice.message.partition(" (")[0]) == ("attachment_not_read", "bad.pdf in it.eml is damaged")
    assert places(data)["attachment good.txt"] == "Fine"


def test_attachments_share_the_limits_of_one_document():
    with pytest.raises(TooLarge, match=r"it\.eml holds over 1,000 characters"):
        read(bytes(mail(a_txt=b"a" * 600, b_txt=b"b" * 600)), "it.eml", max_characters=1000)
    blank = samples.picture((400, 400))
    told = notices(bytes(mail(a_png=blank, b_png=blank)), "it.eml", max_scanned_pages=1)
    assert "b.png in it.eml has 1 scanned page, after 1 in other attachments" in told
    assert told.endswith("Left out of it.eml: pictures.")


def test_many_unread_attachments_are_summed_up():
    told = read(bytes(mail(**{f"n{n}_bin": b"\0\1" for n in range(30)})), "it.eml").notices
    assert (len(told), told[-1].message) == (21, "Left out of it.eml: further attachments, or parts of them.")


@pytest.mark.parametrize(
    ("headers", "body", "expected"),
    [
        ("Content-Type: text/plain; charset=iso-8859-1", b"\x80 5 \x96 f\xfcr", "€ 5 \u2013 für"),
        ("Content-Type: text/plain; charset=ks_c_5601-1987", "안녕".encode("cp949"), "안녕"),
        ("Content-Type: text/plain; charset=us-ascii", "für".encode(), "für"),
        ("Content-Type: text/plain; charset=nonsense", "für".encode(), "für"),
        ("Content-Transfer-Encoding: quoted-printable", b"1=\r\n50 =E2=82=AC", "150 €"),
        ("Content-Type: text/plain; format=flowed", b"one \r\ntwo", "one two"),
        ("Content-Transfer-Encoding: BASE64 ", b"SGVsbG8=", "Hello"),
        ("Content-Type: multipart/mixed", b"no boundary", "no boundary"),
        ("To: <>,;@ broken\r\nDate: soon", b"Hello", "Hello"),
    ],
)
def test_a_body_is_decoded_as_a_mail_program_would(headers, body, expected):
    assert lines(f"From: Ann\r\n{headers}\r\n\r\n".encode() + body, "it.eml")[-1] == expected


@pytest.mark.parametrize("name", ["it.mbox", "Inbox"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_mailbox_is_cut_into_its_messages(name, ending):
    first = "From - Mon May 06 09:00:00 2024\nFrom: Ann\nSubject: Rent\nMessage-ID: <1>\n\n>From May on.\n\n"
    second = "From 17@xxx Tue May 07 10:00:00 +0000 2024\nSubject: Keys\n\nFrom here at 10:30 we go\non foot.\n"
    data = (first + second).replace("\n", ending)
    assert places(data, name) == {
        "message 1, Rent": "From: Ann\nSubject: Rent\n\nFrom May on.",
        "message 2, Keys": "Subject: Keys\n\nFrom here at 10:30 we go\non foot.",
    }
    assert read(data, name).overview == "a mailbox with 2 messages"


def test_a_memo_that_looks_like_a_message_stays_text():
    assert texts("From: Ann\nRoom: 4\n\nHello", "memo") == ["From: Ann\nRoom: 4\n\nHello"]


def test_outlooks_message_is_read_with_its_people_date_and_attachments():
    inner = message({0x0037: "Old", 0x1000: "Forwarded."}, header=24)
    data = compound(
        message(
            {0x0037: "Größe", 0x0C1A: "Ann", 0x0C1F: "/O=ACME/CN=ANN", 0x0039: 133594596000000000, 0x1000: "Hello"},
            [{0x3001: "Bo", 0x3003: "bo@example.org", 0x0C15: 1}, {0x3001: "Cy", 0x0C15: 2}],
            [{0x3707: "bill.pdf", 0x3701: samples.pdf("Total 85")}, {0x3001: "Old", 0x3701: inner}],
        )
    )
    assert places(data, "it") == {
        None: "From: Ann\nTo: Bo <bo@example.org>\nCc: Cy\nDate: Mon, 06 May 2024 09:00:00 +0000\nSubject: Größe\n"
        "Attached: bill.pdf, Old\n\nHello",
        "attachment bill.pdf, page 1": "Total 85",
        "attachment Old": "Subject: Old\n\nForwarded.",
    }


@pytest.mark.parametrize(
    "body",
    [
        {0x1013: "<s>40</s>55 €".encode("cp1252"), 0x3FDE: 1252},
        {0x1009: compressed_rtf.compress(rb"{\rtf1{\strike 40}55 \'80}")},
        {
            0x1009: compressed_rtf.compress(
                rb"{\rtf1\fromhtml1{\*\htmltag84 <s>}\htmlrtf{\b RTF\htmlrtf0 40\htmlrtf}\htmlrtf0"
                rb"{\*\htmltag92 </s>}55 \'80}"
            )
        },
    ],
)
def test_outlooks_formatted_body_goes_before_its_plain_one(body):
    assert texts(compound(message({0x1000: "4055 €"} | body))) == ["55 €"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("it.eml", b"From: Ann\nContent-Type: application/pkcs7-mime\n\nMIAG", "is encrypted"),
        ("it.msg", compound(message({0x001A: "IPM.Note.SMIME"})), "is encrypted"),
        ("it.msg", compound(message({0x1000: "Hello"}))[:8192] + "__substg1.0_".encode("utf-16-le"), "is damaged"),
        ("it.doc", compound({"WordDocument": b"a", "ObjectPool": {"Workbook": b"b"}}), "old Office format"),
        ("it.xls", compound({"Workbook": b"\x2f\0\0\0"}), "is encrypted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_named_with_its_cause(name, data, cause):
    with pytest.raises(ClientError, match=f"{name} .*{cause}"):
        read(data, name)
