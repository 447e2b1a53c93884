from typing import Any

from django import forms
from django.utils.translation import gettext as _

from stories.pictures import cleaning

# With HEIC not among these, an iPhone converts its photos to JPEG.
ACCEPT = ",".join(f"image/{name.lower()}" for name in cleaning.FORMATS)


class PictureField(forms.FileField):
    """An upload, whose cleaned value is the bytes to store, or None.

    Validate it outside any transaction, and give its route `PICTURE_BODY` in `BODY_LIMITS`.
    """

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"accept": ACCEPT}

    def clean(self, data: Any, initial: Any = None) -> bytes | None:
        if not (upload := super().clean(data)):
            return None
        try:
            if upload.size > cleaning.LARGEST:
                raise cleaning.too_large()
            return cleaning.clean(upload.read())
        except cleaning.BadPicture as error:
            cause = _("“%(file)s” was not used. %(why)s") % {"file": upload.name, "why": error}
            raise forms.ValidationError(cause) from error
