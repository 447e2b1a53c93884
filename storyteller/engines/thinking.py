"""Keeps a model's thinking out of its prose, however the stream happens to be split."""

import re

from storyteller.engines.protocol import ThoughtAloud

TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<seed:think>": "</seed:think>",
    "[think]": "[/think]",  # Mistral
    "<|channel>thought": "<channel|>",  # Gemma
    "<|channel|>analysis": "<|channel|>final<|message|>",  # gpt-oss
}
_ALL = [*TAGS, *TAGS.values()]
_TAG = re.compile("|".join(map(re.escape, _ALL)), re.IGNORECASE | re.ASCII)
_STARTS = {re.escape(tag[:n]) for tag in _ALL for n in range(1, len(tag))}
_UNFINISHED = re.compile(rf"(?:{'|'.join(_STARTS)})\Z", re.IGNORECASE | re.ASCII)


class ProseFilter:
    """Passes prose on at once, holding back only what may be the start of a tag.

    Some chat templates open the tag in the prompt, so that the reply shows only the closing one.
    Waiting for it would delay every other model, so it is waited for only if `expected`.
    """

    def __init__(self, expected: bool = False) -> None:
        self.thought = False
        self.spoke = False
        self.closed_unopened = False
        self._doubtful = expected
        self._held = ""
        self._tail = ""
        self._closer = ""

    def feed(self, text: str) -> str:
        """Return the prose that is now certain. Raise ThoughtAloud if earlier "prose" was not."""
        text = self._tail + text
        while found := _TAG.search(text):
            self._keep(text[: found.start()])
            self._meet(found[0].lower())
            text = text[found.end() :]
        unfinished = _UNFINISHED.search(text)
        self._tail = unfinished[0] if unfinished else ""
        self._keep(text.removesuffix(self._tail))
        return "" if self._doubtful else self._release()

    def thought_apart(self) -> None:
        """Note that the server sends thinking in a field of its own."""
        self.thought = True
        self._doubtful = False

    def finish(self, cut: bool) -> str:
        """Return the prose that was held back."""
        if cut and self._doubtful:
            self.thought = True
            return ""
        if not cut:  # The length limit can fall inside a tag.
            self._keep(self._tail)
        return self._release()

    def _keep(self, text: str) -> None:
        if not self._closer:
            self._held += text

    def _meet(self, tag: str) -> None:
        if self._closer:
            self._closer = "" if tag == self._closer else self._closer
        elif tag in TAGS:
            self._closer = TAGS[tag]
        elif not self.thought:
            self.closed_unopened = True
            if self.spoke:
                raise ThoughtAloud
            self._held = ""
        self.thought = True
        self._doubtful = False

    def _release(self) -> str:
        if not self.spoke:
            if self.thought:
                self._held = self._held.lstrip()
            if not self._held.strip():
                return ""  # Blank lines often come before a tag.
        prose, self._held = self._held, ""
        self.spoke = True
        return prose
