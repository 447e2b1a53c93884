import io

from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image
from selectolax.lexbor import LexborHTMLParser as Html

from stories.models import Head
from stories.pictures import files
from stories.pictures.cleaning import clean


def saved(image, format="PNG", **options):
    encoded = io.BytesIO()
    image.save(encoded, format, **options)
    return encoded.getvalue()


def plain(colour="red", size=(60, 40)):
    return saved(Image.new("RGB", size, colour))


def cleaned(colour="red", size=(60, 40)):
    return clean(plain(colour, size))


def digest(colour):
    return files.digest_of(cleaned(colour))


def upload(colour="red"):
    return SimpleUploadedFile(f"{colour}.png", plain(colour))


def opened(data):
    return Image.open(io.BytesIO(data))


def on_disk():
    return {file.stem for file in files.path("").parent.rglob("*.webp")}


def look(client, story, path=""):
    response = client.get(story.get_absolute_url() + path)
    assert response.status_code == 200
    return Html(response.text)


def post(client, story, path, **fields):
    return client.post(story.get_absolute_url() + path, fields)


def command(client, story, name, **fields):
    return post(client, story, f"{name}/", version=Head.objects.get(pk=story.pk).version, **fields)


def in_transcript(client, story):
    return [image.attributes["alt"] for image in look(client, story).css(".plate img")]
