import random
import zipfile
from io import BytesIO

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, NameObject

from memory.documents import limits, reading
from memory.documents.problems import Refused
from memory.recall import sources
from tests.browser import PHONE
from tests.factories import new_story

FACT = "The key lies under the third stair."
NOTES = "Der Schlüssel liegt unter der Treppe.\n\nNiemand weiß, wer ihn dort für sie versteckt hat."
ENCRYPTION = '<encryption xmlns="urn:x"><CipherReference URI="book/{}"/></encryption>'


def epub(*chapters, **files):
    numbers = range(len(chapters))
    items = "".join(f'<item id="c{n}" href="part%20{n}.xhtml"/>' for n in reversed(numbers))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    data = BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("META-INF/container.xml", '<c><rootfile full-path="book/all.opf"/></c>')
        book.writestr("book/all.opf", f'<package xmlns="urn:opf">{items}{spine}</package>')
        for n in reversed(numbers):
            page = f'<?xml version="1.0"?><html><head><title/></head><body>{chapters[n]}</body>'
            book.writestr(f"book/part {n}.xhtml", page)
        for name, content in files.items():
            book.writestr(f"META-INF/{name}.xml", content)
    return data.getvalue()


def pdf(*pages, password=None):
    writer, data = PdfWriter(), BytesIO()
    for text in pages:
        lines = "".join(f"({line}) Tj 0 -14 Td " for line in text.splitlines())
        stream = DecodedStreamObject()
        stream.set_data(f"BT /Helvetica 12 Tf 20 300 Td {lines} ET".encode())
        writer.add_blank_page(400, 400)[NameObject("/Contents")] = writer._add_object(stream)
    if password is not None:
        writer.encrypt(password, "owner")
    writer.write(data)
    return data.getvalue()


def attach(client, story, name, data):
    upload = SimpleUploadedFile(name, data)
    return client.post(f"/stories/{story.pk}/documents/attach/", {"file": upload}).text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_reads_the_same_however_it_was_saved(encoding):
    saved = NOTES.replace("\n", " \r\n") + "\r\n\r\n"

    assert reading.read("NOTES.TXT", saved.encode(encoding)) == NOTES


def test_markdown_loses_its_marks_but_none_of_its_words():
    text = "# Keys\n\nThe *key* is [here](http://example.test), <b>\n\n- one\n- two"

    assert reading.read("a.md", text.encode()) == "Keys\n\nThe key is here, <b>\n\none\n\ntwo"


def test_what_copying_and_pasting_leaves_behind_is_dropped():
    text = "\ufeff\x1b[32m#\xa0The Isle of Ré\x1b[0m\0\n\nThe lamp is lit at dusk."

    assert reading.read("a.md", text.encode()) == "The Isle of Ré\n\nThe lamp is lit at dusk."


def test_an_epub_is_read_in_its_own_order_without_its_scripts():
    book = epub(
        "<h1>One</h1><p>Li<i>gh</i>t &amp;\n龍<br/>go</p><script>x()</script><!-- no -->",
        "<p>" * 3000 + "Two",
        encryption=ENCRYPTION.format("font.otf"),
    )

    assert reading.read("book.epub", book) == "One\n\nLight & 龍 go\n\nTwo"


def test_a_pdf_that_opens_with_no_password_is_read_with_its_lines_joined():
    data = pdf("The key lies\nunder the third stair.", "Page two.", password="")

    assert reading.read("misnamed.txt", data) == f"{FACT}\n\nPage two."


REFUSED = {
    "empty": ("a.txt", lambda: b"", "has no text"),
    "blank": ("a.md", lambda: b" \n\n---\n", "has no text"),
    "binary": ("a.txt", lambda: random.Random(0).randbytes(3000), "read as text"),
    "other kind": ("a.rtf", lambda: rb"{\rtf1 Hello}", "not a text, Markdown"),
    "other zip": ("a.docx", lambda: epub(FACT).replace(b"META", b"word"), "not a text, Markdown"),
    "long text": ("a.txt", lambda: b"word " * 1_000_001, "5,000,000 characters"),
    "cut epub": ("a.epub", lambda: epub(FACT)[:-60], "damaged"),
    "drm": ("a.epub", lambda: epub(FACT, encryption=ENCRYPTION.format("part%200.xhtml")), "DRM"),
    "comic": ("a.epub", lambda: epub('<img src="1.png"/>'), "has no text"),
    "swelling": ("a.epub", lambda: epub(" " * limits.UNPACKED), "unpack to more than 40 MB"),
    "chapters": ("a.epub", lambda: epub(*"x" * 5001), "5,000 chapters"),
    "cut pdf": ("a.pdf", lambda: pdf(FACT)[:150], "damaged"),
    "scan": ("a.pdf", lambda: pdf(""), "OCR"),
    "password": ("a.pdf", lambda: pdf(FACT, password="secret"), "encrypted"),
    "pages": ("a.pdf", lambda: pdf(*[""] * 3001), "3,000 pages"),
    "large": ("a.pdf", lambda: bytes(limits.FILE + 1), "larger than 50 MB"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_file_that_cannot_be_used_gets_a_clear_message(client, db, case):
    name, make, message = REFUSED[case]
    story = new_story()

    report = attach(client, story, name, make())

    assert f"“{name}” was not attached." in report
    assert message in report
    assert not story.documents.exists()


def test_a_pdf_that_takes_too_long_is_given_up(monkeypatch):
    monkeypatch.setattr(limits, "PDF_SECONDS", 0)

    with pytest.raises(Refused, match="took more than"):
        reading.read("a.pdf", pdf(FACT))


def test_damage_to_an_epub_is_refused_or_harmless():
    book, chance, refused = epub(f"<p>{FACT}</p>"), random.Random(1), 0
    for _ in range(600):
        data = bytearray(book)
        data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            assert reading.read("a.epub", bytes(data)) == FACT
        except Refused:
            refused += 1

    assert refused > 200


def test_a_document_is_attached_once_and_removed_only_through_its_story(client, db):
    story, theirs = new_story(), new_story(owner=User.objects.create_user("guest"))
    secret = sources.add(theirs, "Secret", FACT)

    assert "Indexing: 0%" in attach(client, story, "<b>.txt", FACT.encode())
    assert "already has" in attach(client, story, "copy.md", FACT.encode())
    assert "<b>" not in client.get(f"/stories/{story.pk}/documents/").text
    assert client.get(f"/stories/{theirs.pk}/documents/").status_code == 404
    for document in (secret, story.documents.get()):
        client.post(f"/stories/{story.pk}/documents/{document.pk}/remove/")

    assert (story.documents.count(), theirs.documents.count()) == (0, 1)


def test_a_player_attaches_a_book_and_the_narrator_is_told_from_it(
    browser, narrator, standin, tmp_path
):
    story = new_story("The lamp is lit.")
    page = browser.new_page(viewport=PHONE)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(story.get_absolute_url())
    page.get_by_label("Story panel").click()
    page.get_by_role("button", name="Memory").click()
    page.get_by_role("button", name="Documents").click()
    chooser = page.get_by_label("Choose a file")
    with (tmp_path / "huge.pdf").open("wb") as huge:
        huge.truncate(2 * limits.FILE)
    chooser.set_input_files(huge.name)
    expect(page.get_by_text("larger than 50 MB")).to_be_visible()

    (tmp_path / "guide.epub").write_bytes(epub(f"<p>{FACT}</p>"))
    chooser.set_input_files(tmp_path / "guide.epub")
    expect(page.get_by_text("Ready: found by keywords")).to_be_visible(timeout=15_000)
    page.get_by_label("Close the panel").click()
    standin.say("You find it.")
    page.get_by_label("Your move").fill("I look for the key under the stair.")
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("log").get_by_text("You find it.")).to_be_visible(timeout=15_000)
    assert FACT in str(standin.narrations[-1])

    page.get_by_label("Story panel").click()
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("guide.epub")).to_have_count(0)
