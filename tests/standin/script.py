"""What the stand-in says, and how it counts."""

import base64
import math
import re
import threading
import zlib
from dataclasses import dataclass, field

ENDINGS = {
    "stop",
    "length",  # The length limit was reached.
    "cut",  # The stream ends properly, but with no closing line.
    "drop",  # The connection breaks.
    "reset",  # As "drop", with a TCP reset.
    "error",  # An error line follows the text.
    "broken",  # A line that is not JSON follows the text.
    "babble",  # Words for ever.
    "endless thinking",  # In the API's own field.
    "endless whitespace",
    "endless line",  # Bytes for ever, with no line break.
}


@dataclass
class Reply:
    text: str | list[str] = ""  # A string goes out a word at a time; a list, as it is.
    end: str = "stop"
    status: int = 200  # Any other status is sent with `error`, in place of the text.
    error: str = "the model runner has unexpectedly stopped"
    thinking: str = ""  # Sent first, in the API's own field.
    drip: float = 0  # Seconds before each piece.
    pace: threading.Semaphore | None = None  # Each piece waits for a release.
    hold: threading.Event | None = None  # Wait for this...
    after: int = 0  # ...once this many pieces are out. At 0, even the headers wait.
    held: threading.Event = field(default_factory=threading.Event)  # Set as the wait begins.
    dropped: threading.Event = field(default_factory=threading.Event)  # The client hung up.

    def __post_init__(self):
        assert self.end in ENDINGS, f"end must be one of {sorted(ENDINGS)}"

    @property
    def pieces(self):
        return re.findall(r"\s*\S+|\s+", self.text) if isinstance(self.text, str) else self.text


@dataclass
class Model:
    embedding: bool = False
    remote: bool = False  # Ollama would forward it to its cloud.
    context: int = 131_072
    size: int = 145_000_000
    format: str = "gguf"  # Ollama runs "safetensors" without llama.cpp.
    picture_tokens: int = 0  # With none, it can't see.


def pieces_of(message):
    """A message of either API, as its text and the JPEG bytes of its pictures, in order."""
    if isinstance(message["content"], str):
        pictures = [base64.b64decode(each) for each in message.get("images", ())]
        # Ollama fills each mark with a picture, and puts any others first.
        first, *rest = message["content"].split("[img]", len(pictures))
        unmarked = len(pictures) - len(rest)
        marked = zip(pictures[unmarked:], rest, strict=True)
        return [*pictures[:unmarked], first, *(piece for pair in marked for piece in pair)]
    return [
        part["text"]
        if part["type"] == "text"
        else base64.b64decode(part["image_url"]["url"].removeprefix("data:image/jpeg;base64,"))
        for part in message["content"]
    ]


def count_tokens(text):
    """Four ASCII characters to a token, and a token for every other byte, as a poor BPE has."""
    plain = len(text.encode("ascii", "ignore"))
    return math.ceil(plain / 4) + len(text.encode()) - plain


def embedding(text, dimensions=384):
    """A unit vector that lies near those of texts with the same words."""
    vector = [0.0] * dimensions
    for word in re.findall(r"\w+", text.casefold()) or [""]:
        vector[zlib.crc32(word.encode()) % dimensions] += 1
    length = math.hypot(*vector)
    return [value / length for value in vector]


def minimal(schema, root=None):
    """The least value that a JSON schema allows."""
    root = root or schema
    if "$ref" in schema:
        target = root
        for key in schema["$ref"].split("/")[1:]:
            target = target[key]
        return minimal(target, root)
    if "const" in schema:
        return schema["const"]
    if "enum" in schema:
        return schema["enum"][0]
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return minimal(options[0], root)
    if "allOf" in schema:
        return {key: v for part in schema["allOf"] for key, v in minimal(part, root).items()}
    kind = schema.get("type", "object")
    match kind[0] if isinstance(kind, list) else kind:
        case "object":
            fields, required = schema.get("properties", {}), schema.get("required", [])
            # A grammar goes by the order of the properties.
            return {key: minimal(fields[key], root) for key in fields if key in required}
        case "array":
            return [minimal(schema.get("items", {}), root)] * schema.get("minItems", 0)
        case "string":
            return "x" * schema.get("minLength", 0)
        case "integer" | "number":
            return schema.get("minimum", min(0, schema.get("maximum", 0)))
        case "boolean":
            return False
    return None
