"""A PDF on standard input becomes JSON on standard output: its text, or what is wrong with it.

It is a program of its own because PDFium takes one thread at a time and can't be interrupted,
and so that a file which crashes it or swells in memory does not take the server along.
"""

import json
import sys

import pypdfium2

from memory.documents import limits

LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
BROKEN_WORD = "\ufffe"  # PDFium's mark for a hyphen at the end of a line.


def read(data: bytes) -> dict[str, str]:
    pages, length = [], 0
    try:
        document = pypdfium2.PdfDocument(data)
        if len(document) > limits.PAGES:
            return {"problem": "pages"}
        for page in document:
            pages.append(page.get_textpage().get_text_range().replace(BROKEN_WORD, ""))
            page.close()
            if (length := length + len(pages[-1])) > 2 * limits.CHARACTERS:
                return {"problem": "long"}
    except pypdfium2.PdfiumError as error:
        return {"problem": "encrypted" if error.err_code in LOCKED else "damaged"}
    # A page's lines end where its margin is, which is seldom where a sentence does.
    return {"text": "\n\n".join(" ".join(page.split()) for page in pages)}


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (limits.PDF_MEMORY, limits.PDF_MEMORY))
    json.dump(read(sys.stdin.buffer.read()), sys.stdout)
