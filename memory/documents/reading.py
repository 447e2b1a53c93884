"""From a file to its text. Each format's library is imported when it is first needed."""

import json
import re
import subprocess
import sys
from pathlib import Path, PurePath

lazy from markdown_it import MarkdownIt

from memory.documents import limits
from memory.documents.problems import Refused
from stories.decoding import text_of
lazy from memory.documents import epub, markup

PLAIN, MARKDOWN, PACKED = ("", ".txt", ".text"), (".md", ".markdown"), (".epub", ".pdf")
SUFFIXES = (*PLAIN[1:], *MARKDOWN, *PACKED)
# Terminal colours, control characters and byte-order marks.
UNPRINTABLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\ufeff]")
LONGEST_CHARACTER = 4  # Bytes.


def read(name: str, data: bytes) -> str:
    suffix = PurePath(name).suffix.lower()
    if not data:
        raise Refused("empty")
    if data.startswith(b"%PDF-") or suffix == ".pdf":
        text = _pdf(data)
    elif data.startswith(b"PK\3\4") or suffix == ".epub":
        text = epub.read(data)
    elif suffix in MARKDOWN:
        text = _markdown(_tidy(_plain(data)))
    elif suffix in PLAIN:
        text = _plain(data)
    else:
        raise Refused("kind")
    text = _tidy(text)
    if len(text) > limits.CHARACTERS:
        raise Refused("long")
    if not any(map(str.isalnum, text)):
        raise Refused("scanned" if suffix in PACKED else "empty")
    return text


def _tidy(text: str) -> str:
    lines = UNPRINTABLE.sub("", text).replace("\xa0", " ").splitlines()
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in lines)).strip()


def _plain(data: bytes) -> str:
    if len(data) > limits.CHARACTERS * LONGEST_CHARACTER:
        raise Refused("long")
    if (text := text_of(data)) is None:
        raise Refused("binary")
    if len(text) > 2 * limits.CHARACTERS:
        raise Refused("long")
    return text


def _markdown(text: str) -> str:
    """Without its marks and addresses, which would take room in the prompt."""
    return markup.text_of(MarkdownIt("js-default").render(text))


def _pdf(data: bytes) -> str:
    try:
        reader = subprocess.run(
            [sys.executable, "-m", "memory.documents.pdf"],
            input=data,
            capture_output=True,
            cwd=Path(__file__).parents[2],  # So that `memory` is this package, and no other.
            timeout=limits.PDF_SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired as error:
        raise Refused("slow") from error
    except subprocess.CalledProcessError as error:
        raise Refused("damaged") from error
    result: dict[str, str] = json.loads(reader.stdout)
    if "problem" in result:
        raise Refused(result["problem"])
    return result["text"]
