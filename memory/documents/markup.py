"""The words of a web page, as paragraphs."""

import warnings

from bs4 import BeautifulSoup, UnusualUsageWarning
from bs4.element import NavigableString, Tag

BLOCKS = {
    *("p", "div", "li", "dt", "dd", "tr", "pre", "blockquote", "section", "figcaption"),
    *("h1", "h2", "h3", "h4", "h5", "h6"),
}
GAPS = {"br", "td", "th"}
UNREAD = {"head", "script", "style", "svg", "rt", "rp"}

# It takes XHTML for a mistake, but real books are seldom well-formed enough for an XML parser.
warnings.filterwarnings("ignore", category=UnusualUsageWarning)


def text_of(page: str | bytes) -> str:
    paragraphs: list[list[str]] = [[]]
    # A stack, since unclosed tags nest deeper than Python recurses. None ends a block.
    waiting: list[object] = [BeautifulSoup(page, "html.parser")]
    while waiting:
        node = waiting.pop()
        if node is None:
            paragraphs.append([])
        elif type(node) is NavigableString:  # Its subclasses are comments and the like.
            paragraphs[-1].append(node)
        elif isinstance(node, Tag) and node.name not in UNREAD:
            if node.name in BLOCKS:
                paragraphs.append([])
                waiting.append(None)
            elif node.name in GAPS:
                paragraphs[-1].append(" ")
            waiting.extend(reversed(node.contents))
    return "\n\n".join(filter(None, (" ".join("".join(p).split()) for p in paragraphs)))
