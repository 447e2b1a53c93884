"""An EPUB's chapters, in reading order. Nothing in it reaches the file system or is fetched."""

import posixpath
import zlib
from io import BytesIO
from urllib.parse import unquote
from xml.etree import ElementTree
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from memory.documents import limits, markup
from memory.documents.problems import Refused

CONTAINER = "META-INF/container.xml"
ENCRYPTION = "META-INF/encryption.xml"
DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, NotImplementedError),
    *(ElementTree.ParseError, LookupError, ValueError),
)


def read(data: bytes) -> str:
    try:
        with ZipFile(BytesIO(data)) as archive:
            if CONTAINER not in archive.namelist():
                raise Refused("kind")
            return _Book(archive).text()
    except DAMAGE as error:
        raise Refused("damaged") from error


class _Book:
    def __init__(self, archive: ZipFile) -> None:
        self.archive, self.unpacked = archive, 0

    def text(self) -> str:
        chapters = self._chapters()
        if len(chapters) > limits.CHAPTERS:
            raise Refused("chapters")
        # Fonts are often scrambled in books that have no DRM, so only the chapters count.
        if not self._encrypted().isdisjoint(chapters):
            raise Refused("encrypted")
        texts, length = [], 0
        for page in [self._unpack(name) for name in chapters]:
            texts.append(markup.text_of(page))
            if (length := length + len(texts[-1])) > limits.CHARACTERS:
                raise Refused("long")
        return "\n\n".join(filter(None, texts))

    def _chapters(self) -> list[str]:
        path = self._xml(CONTAINER).findall(".//{*}rootfile")[0].attrib["full-path"]
        package, folder = self._xml(path), posixpath.dirname(path)
        items = {item.get("id"): item for item in package.iterfind(".//{*}item")}
        spine = (items[ref.get("idref")] for ref in package.iterfind(".//{*}itemref"))
        return [
            posixpath.normpath(posixpath.join(folder, unquote(item.attrib["href"])))
            for item in spine
            if "html" in item.get("media-type", "html")
        ]

    def _encrypted(self) -> set[str]:
        if ENCRYPTION not in self.archive.namelist():
            return set()
        references = self._xml(ENCRYPTION).iterfind(".//{*}CipherReference")
        return {unquote(reference.get("URI", "")) for reference in references}

    def _xml(self, name: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._unpack(name))

    def _unpack(self, name: str) -> bytes:
        entry = self.archive.getinfo(name)
        if entry.flag_bits & 1:
            raise Refused("encrypted")
        # The format allows no other method, and the others can't be unpacked a little at a time.
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise Refused("damaged")
        self.unpacked += entry.file_size
        if self.unpacked > limits.UNPACKED:
            raise Refused("unpacked")
        with self.archive.open(entry) as part:
            return part.read(entry.file_size)
