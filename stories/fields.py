from typing import Any

from django import forms


class Words(forms.CharField):
    """A player's words, as typed. Only the line endings that a browser adds are undone."""

    widget = forms.Textarea

    def __init__(self, **options: Any) -> None:
        super().__init__(strip=False, **options)

    def to_python(self, value: Any) -> str:
        text = (super().to_python(value) or "").replace("\r\n", "\n")
        return text if text.strip() else ""
