"""Words in a prompt that picture servers take for commands."""

import re

_SETTINGS = re.compile(r"<sd_cpp_extra_args>.*?(</sd_cpp_extra_args>|$)", re.DOTALL)
# LoRAs and the like, ComfyUI's embeddings, and the marks for weights, choices and comments.
_MARKUP = re.compile(r"<[^<>]*>|\bembedding:\S*|:\s*[\d.]+\s*(?=[)\]])|[<>()\[\]{}|#\\]")
_KEYWORDS = re.compile(r"\b(AND|BREAK)\b")


def without_settings(prompt: str) -> str:
    """stable-diffusion.cpp lets this tag override any setting. Those are the owner's to choose."""
    return _SETTINGS.sub(" ", prompt)


def plain(prompt: str) -> str:
    """For what a model wrote, since a story can steer that. A player's own markup is kept."""
    text = _MARKUP.sub(" ", without_settings(prompt))
    text = _KEYWORDS.sub(lambda found: found[0].lower(), text)
    return re.sub(r" (?=[,.])", "", " ".join(text.split()))
