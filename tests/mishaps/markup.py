"""Text that would do something if it were ever taken for more than text."""

import json

from selectolax.lexbor import LexborHTMLParser as Html

MARKUP = (
    '<pwn hx-get=/pwn>" pwn="\' pwn=\'></textarea><script>pwn()</script>"><img onerror=pwn()>'
    "{{ 7*7 }}{{ 42048|add:1 }}{% x %}${x}%(x)s{0}\\g<9>]]>&lt\x1b[2J\u202e\r\nPwn: 1"
)
UNSTORABLE = "\0\ud83d"


def harm_in(html):
    """Whatever came of MARKUP in a page, a fragment or a message."""
    signs = ("<pwn", "<script>pwn", "<img onerror", "\n42049", "}}42049", "&lt\x1b")
    found = [sign for sign in signs if sign in html]
    for node in Html(html.replace("<template", "<div")).css("*"):
        for name, value in node.attributes.items():
            is_obeyed = name in ("hx-trigger", "hx-target", "hx-select", "hx-swap-oob", "style")
            if "pwn" in name or (is_obeyed and "pwn" in value):
                found.append(f"{node.tag} {name}")
            elif name in ("hx-vals", "hx-headers"):
                json.loads(value)
    return found


def filled(schema, text):
    """An answer to a JSON schema, with this in each of its strings."""
    if "enum" in schema or "const" in schema:
        return schema.get("const") or schema["enum"][0]
    if options := schema.get("anyOf"):
        return filled(options[0], text)
    match schema.get("type"):
        case "object":
            return {key: filled(each, text) for key, each in schema["properties"].items()}
        case "array":
            return [filled(schema.get("items", {}), text) for _ in range(schema.get("minItems", 1))]
        case "string":
            return text
    return 1
