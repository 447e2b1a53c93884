"""The picture server, as the household's owner sets it."""

from collections.abc import Mapping
from copy import copy
from typing import Any

from asgiref.sync import async_to_sync
from django import forms
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from storyteller import engines
from storyteller.engines import EngineError
from storyteller.engines.painters import PainterKind, workflows
from storyteller.household.household_form import key_field
from storyteller.household.servers import tidy
from storyteller.household.tuning import STALE
from storyteller.painting.models import PictureServer, picture_server

USUAL_ADDRESSES = {
    PainterKind.COMFYUI.value: "http://127.0.0.1:8188",
    PainterKind.AUTOMATIC1111.value: "http://127.0.0.1:7860",
    PainterKind.FLUX_WORKER.value: "http://127.0.0.1:7869",
}
FINE_TUNING = ("steps", "guidance", "sampler", "minutes", "negative")


class ServerForm(forms.ModelForm[PictureServer]):
    version = forms.IntegerField(widget=forms.HiddenInput)
    api_key = key_field()
    forget_api_key = forms.BooleanField(label=_("Remove the saved key"), required=False)
    workflow_file = forms.FileField(
        label=_("Or load it from a file"),
        required=False,
        widget=forms.FileInput({"accept": ".json,application/json"}),
    )

    class Meta:
        model = PictureServer
        fields = [
            *("kind", "url", "ca_file", "folder", "workflow", "model", "size", "sends_portraits"),
            *FINE_TUNING,
        ]
        widgets = {
            "url": forms.TextInput({"inputmode": "url", "autocapitalize": "none"}),
            "model": forms.TextInput({"list": "painter-models", "autocapitalize": "none"}),
            "workflow": forms.Textarea({"rows": 8, "spellcheck": "false", "dir": "ltr"}),
        }
        help_texts = {
            "url": _("This computer, or one on your network. Empty is its usual port on this one."),
            "ca_file": _("For https with your household’s own certificate: a PEM file’s path."),
            "folder": _("The whole path of public/generated in Open Dungeon’s folder."),
            "model": _("Empty is the server’s own choice. The test lists the others."),
            "negative": _("What to keep out of every picture."),
            "sampler": _("By the server’s own name for it."),
        }

    def __init__(self, data: Mapping[str, Any] | None = None, files: Any = None) -> None:
        row = picture_server() or PictureServer()
        self.saved = copy(row)
        super().__init__(data, files, instance=row, label_suffix="", auto_id="painter-%s")
        self.initial["version"] = row.version
        self.fields["api_key"].help_text = (
            _("A key is saved, for the saved address only.")
            if row.api_key
            else _("For AUTOMATIC1111’s --api-auth, give name:password.")
        )

    @property
    def fine_tuning(self) -> list[forms.BoundField]:
        return [self[name] for name in FINE_TUNING]

    @property
    def fine_tuning_has_errors(self) -> bool:
        return any(field.errors for field in self.fine_tuning)

    def clean(self) -> None:
        typed = self.cleaned_data
        if "kind" not in typed:
            return
        if not typed["kind"]:
            self.errors.clear()  # The other fields are out of sight, and about to go.
            typed.setdefault("version", -1)
            return
        if "url" in typed:
            self._clean_address(typed["url"] or USUAL_ADDRESSES[typed["kind"]])
        if typed["kind"] == PainterKind.COMFYUI:
            self._clean_workflow()

    def commit(self) -> bool:
        """Save, unless someone else saved first."""
        with transaction.atomic():
            stored = picture_server() or PictureServer()
            if stored.version != self.cleaned_data["version"]:
                self.add_error(None, STALE)
                self._retype(version=stored.version)
                return False
            if self.instance.kind:
                self.instance.version = stored.version + 1
                self.instance.save()
            else:
                PictureServer.objects.all().delete()
        return True

    def _clean_address(self, address: str) -> None:
        typed = self.cleaned_data
        try:
            typed["url"] = tidy(address)
        except EngineError:
            error = _("Give an address like http://127.0.0.1:8188, with no name or password in it.")
            self.add_error("url", error)
            return
        # A saved key goes only where it was meant for.
        keeps = typed["url"] == self.saved.url and not typed["forget_api_key"]
        self.instance.api_key = typed.get("api_key") or (self.saved.api_key if keeps else "")
        try:
            async_to_sync(engines.reach)(typed["url"])
        except EngineError as refusal:
            self.add_error("url", str(refusal))

    def _clean_workflow(self) -> None:
        typed = self.cleaned_data
        if file := typed.get("workflow_file"):
            typed["workflow"] = file.read().decode("utf-8-sig", errors="replace")
            self._retype(workflow=typed["workflow"])  # A browser can't be given the file back.
        try:
            workflows.read(typed.get("workflow", ""))
        except EngineError as error:
            self.add_error("workflow", str(error))

    def _retype(self, **values: Any) -> None:
        self.data = {**dict(self.data.items()), **values}
