import pytest
from PIL import Image

from odel.errors import InvalidInput, TooLarge
from odel_rag.chunking import chunk
from tests.support.reading import lines, read
from tests.support.samples import encoded, paper, picture

pytestmark = pytest.mark.models


def test_a_phones_photo_of_a_receipt_keeps_each_price_beside_its_item():
    photo = paper("Corner Shop", ["Coffee", "3.20"], ["Total", "17.45"]).rotate(
        93, Image.BICUBIC, True, fillcolor="grey"
    )
    lying_on_its_side = Image.Exif()
    lying_on_its_side[0x0112] = 6
    assert lines(encoded(photo, exif=lying_on_its_side)) == ["Corner Shop", "Coffee | 3.20", "Total | 17.45"]


def test_each_page_of_a_tiff_is_read_and_counted():
    first, *rest = (page.convert("1") for page in (paper(), paper("The visit costs 85 euros.")))
    fax = encoded(first, "TIFF", save_all=True, append_images=rest, compression="group4")
    content = read(fax)
    assert [(piece.page, piece.text) for piece in chunk(content.parts)] == [(2, "The visit costs 85 euros.")]
    assert [notice.message for notice in content.notices] == ["No text could be made out on page 1 of it."]
    with pytest.raises(TooLarge, match="2 scanned pages, and the limit is 1"):
        read(fax, max_scanned_pages=1)


@pytest.mark.parametrize(
    "data", [picture(), encoded(Image.radial_gradient("L")), encoded(paper("AAAA"))], ids=["blank", "glow", "railing"]
)
def test_a_picture_without_text_is_refused(data):
    with pytest.raises(InvalidInput, match="No text could be made out in it"):
        read(data)
