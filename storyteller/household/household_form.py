"""The household's narrator settings. The pages and the command line all save through this."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from typing import Any

from asgiref.sync import async_to_sync
from django import forms
from django.utils.translation import gettext_lazy as _

from storyteller import engines
from storyteller.engines import EMBEDDER, SIZES, Choice, EngineError, Kind, Offer, Sampling
from storyteller.household.models import DEFAULT_CONTEXT, DEFAULT_REPLY_LENGTH, HouseholdNarrator
from storyteller.household.narrator import combine
from storyteller.household.servers import tidy
from storyteller.household.tuning import TUNING, TuningForm, model_options

SERVER, OWN_FILE = "server", "file"
OFFERS = {offer.name: offer for offer in SIZES}
BUILT_IN = Kind.BUILT_IN.value

check = async_to_sync(engines.check)
detect_kind = async_to_sync(engines.detect_kind)


def key_field() -> forms.CharField:
    # Shows again only what was just typed. The stored key never reaches the form's fields.
    widget = forms.PasswordInput({"autocomplete": "new-password"}, render_value=True)
    return forms.CharField(label=_("API key"), required=False, max_length=1000, widget=widget)


class HouseholdForm(TuningForm[HouseholdNarrator]):
    source = forms.ChoiceField(choices=[(BUILT_IN, BUILT_IN), (SERVER, SERVER)])
    size = forms.ChoiceField(choices=[(name, name) for name in [*OFFERS, OWN_FILE]], required=False)
    file = forms.CharField(label=_("Path of the GGUF file"), required=False, max_length=1000)
    api_key = key_field()
    summary_api_key = key_field()
    forget_api_key = forms.BooleanField(label=_("Remove the saved key"), required=False)
    forget_summary_api_key = forms.BooleanField(label=_("Remove the saved key"), required=False)

    class Meta:
        model = HouseholdNarrator
        fields = [
            *TUNING,
            "url",
            "ca_file",
            "vision",
            "embedding_kind",
            "embedding_url",
            "embedding_model",
            "summary_url",
            "summary_model",
        ]
        widgets = {
            "model": forms.Select,
            "embedding_model": forms.TextInput({"list": "embedders"}),
            "summary_model": forms.TextInput({"list": "narrators"}),
        }
        labels = {
            "embedding_model": _("Embedding model"),
            "embedding_url": _("Embedding server"),
            "summary_model": _("Summary model"),
            "summary_url": _("Summary server"),
        }
        help_texts = {
            "url": _("This computer, or one on your network. Public addresses are refused."),
            "ca_file": _("For https with your household’s own certificate: a PEM file’s path."),
            "vision": _(
                "Ollama and llama.cpp say whether a model can see; LM Studio and vLLM do not. "
                "A narrator that is not shown a picture is told its description."
            ),
            "embedding_url": _("Leave it empty for the narrator’s Ollama, or this computer’s."),
            "embedding_model": _("An embedding model that Ollama holds, such as all-minilm."),
            "summary_url": _(
                "Leave it empty for the narrator’s server, or this computer’s Ollama."
            ),
            "summary_model": _("Leave it empty, and the narrator writes them."),
        }

    def __init__(self, data: Mapping[str, Any] | None = None) -> None:
        row = HouseholdNarrator.objects.first() or HouseholdNarrator()
        super().__init__(data, row)
        self.saved = copy(row)
        self.missing: list[Offer] = []  # To download before this can be saved.
        self.initial.update(_as_shown(row))
        self.show_defaults(DEFAULT_CONTEXT, DEFAULT_REPLY_LENGTH, Sampling())
        self.fields["vision"].required = False
        # The page asks for the server's own list once it has loaded.
        self.fields["model"].widget.choices = model_options([], self["model"].value())
        self.fields["url"].widget.attrs["placeholder"] = engines.default_ollama_url()
        for name in ("url", "embedding_url", "summary_url"):
            self.fields[name].widget.attrs |= {"inputmode": "url", "autocapitalize": "none"}
        for name in ("api_key", "summary_api_key"):
            if getattr(row, name):
                self.fields[name].help_text = _("A key is saved, for the saved address only.")

    @classmethod
    def changing(cls, changes: Mapping[str, Any]) -> HouseholdForm:
        """The form as if it had been opened just now, and only these fields edited."""
        return cls({field.name: field.value() for field in cls()} | dict(changes))

    def server(self) -> tuple[str, str, str]:
        """The address, CA file and key for the narrator's server; or raise EngineError."""
        url = tidy(self._typed("url") or engines.default_ollama_url())
        return url, self._typed("ca_file"), self._key("api_key", url == self.saved.url)

    def clean_vision(self) -> str:
        return self.cleaned_data["vision"] or self.saved.vision

    def clean(self) -> None:
        if self.errors:
            return
        # Only what has changed is tested, so the rest can be saved while a server is down.
        for name, value in self.cleaned_data.items():
            if name in self.Meta.fields:
                setattr(self.instance, name, value)
        self.before = combine(self.saved)
        for step in (self._choose_narrator, self._choose_embedding, self._choose_summariser):
            if not self.errors:
                step()
        if not self.errors:
            self.cleaned_data |= {name: getattr(self.instance, name) for name in self.Meta.fields}
            self.fit(DEFAULT_CONTEXT, DEFAULT_REPLY_LENGTH, self.instance.trained_context)

    def _choose_narrator(self) -> None:
        row, size = self.instance, self.cleaned_data["size"]
        if self.cleaned_data["source"] == BUILT_IN:
            row.kind, row.url, row.api_key = BUILT_IN, "", ""
            row.model = size if size in OFFERS else self.cleaned_data["file"]
            blame = "size" if size in OFFERS else "file"
            if self._must_download(OFFERS.get(size), blame):
                row.trained_context = None
                return
        else:
            blame = "model"
            with self._blaming("url"):
                row.url, row.ca_file, row.api_key = server = self.server()
                if server != (self.saved.url, self.saved.ca_file, self.saved.api_key):
                    row.kind = detect_kind(*server)
        if self.errors:
            return
        choice = combine(row).choice
        if not row.model:
            self.add_error(blame, _("Choose a model."))
        elif _differs(choice, self.before.choice):
            with self._blaming(blame):
                row.trained_context = check(choice).context

    def _choose_embedding(self) -> None:
        row = self.instance
        if row.embedding_kind != Kind.OLLAMA:
            row.embedding_url = ""
            row.embedding_model = EMBEDDER.name if row.embedding_kind else ""
            if row.embedding_kind and self._must_download(EMBEDDER, "embedding_kind"):
                return
        elif not row.embedding_model:
            self.add_error("embedding_model", _("Name an embedding model."))
        else:
            with self._blaming("embedding_url"):
                beside = row.url if row.kind == Kind.OLLAMA else ""
                row.embedding_url = tidy(
                    row.embedding_url or beside or engines.default_ollama_url()
                )
        choice = combine(row).embedding
        if not self.errors and choice and _differs(choice, self.before.embedding):
            with self._blaming("embedding_model" if row.embedding_url else "embedding_kind"):
                check(choice, embedding=True)

    def _choose_summariser(self) -> None:
        row, saved = self.instance, self.saved
        if not row.summary_model:
            row.summary_kind = row.summary_url = row.summary_api_key = ""
            return
        with self._blaming("summary_url"):
            row.summary_url = tidy(row.summary_url or row.url or engines.default_ollama_url())
            same_address = row.summary_url == saved.summary_url
            row.summary_api_key = self._key("summary_api_key", same_address)
            if row.summary_url == row.url:
                row.summary_kind = row.kind
            elif not same_address:
                row.summary_kind = detect_kind(row.summary_url, row.ca_file, row.summary_api_key)
        choice = combine(row).summariser
        if not self.errors and choice and _differs(choice, self.before.summariser):
            with self._blaming("summary_model"):
                row.summary_trained_context = check(choice).context

    def _must_download(self, offer: Offer | None, field: str) -> bool:
        if offer is None or engines.is_installed(offer.name):
            return False
        if problem := engines.runtime_problem():
            self.add_error(field, problem)
        self.missing.append(offer)
        return True

    def _key(self, name: str, same_address: bool) -> str:
        keep = same_address and not self[f"forget_{name}"].value()
        return self._typed(name) or (getattr(self.saved, name) if keep else "")

    def _typed(self, name: str) -> str:
        return str(self[name].value() or "").strip()

    @contextmanager
    def _blaming(self, field: str) -> Iterator[None]:
        try:
            yield
        except EngineError as error:
            self.add_error(field, str(error))


def _differs(choice: Choice, before: Choice | None) -> bool:
    return before is None or vars(choice) | {"context": 0} != vars(before) | {"context": 0}


def _as_shown(row: HouseholdNarrator) -> dict[str, str]:
    shown = {"source": SERVER if row.url else BUILT_IN, "size": engines.recommended_size()}
    if row.kind == BUILT_IN:
        own = {"size": OWN_FILE, "file": row.model}
        shown |= {"model": ""} | ({"size": row.model} if row.model in OFFERS else own)
    if row.embedding_kind == BUILT_IN:
        shown["embedding_model"] = ""
    # An address that is the narrator's is shown empty, so that it follows the narrator's.
    return shown | {n: "" for n in ("embedding_url", "summary_url") if getattr(row, n) == row.url}
