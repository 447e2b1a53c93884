"""Finding Ollama, seeing which models it holds, and pulling more."""

import asyncio
import math
import os
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from ipaddress import ip_address
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from storyteller.engines import failures, policy
from storyteller.engines.link import Link
from storyteller.engines.protocol import EngineError, ModelInfo, Offer, Progress

PULL_SILENCE_SECONDS = 10 * 60.0  # Ollama says nothing while it checksums a large model.

# None of these thinks first, and each can reuse the prompt that it has already read.
SUGGESTED_MODELS = (
    Offer(
        "llama3.2:3b",
        "Llama 3.2 3B",
        2_000_000_000,
        gettext_lazy("Quick, even without a graphics card."),
    ),
    Offer(
        "qwen3:4b-instruct",
        "Qwen3 4B Instruct",
        2_500_000_000,
        gettext_lazy("Writes in many languages. Needs 8 GB of memory."),
    ),
    Offer(
        "mistral-nemo:12b",
        "Mistral NeMo 12B",
        7_100_000_000,
        gettext_lazy("Richer prose, for a graphics card with 12 GB or a Mac with 16 GB."),
    ),
)
SUGGESTED_EMBEDDER = Offer(
    "all-minilm:l12-v2", "MiniLM", 67_000_000, gettext_lazy("Finds memories by their meaning.")
)


def default_ollama_url() -> str:
    """Where Ollama's own command line would look for its server."""
    value = os.environ.get("OLLAMA_HOST", "").strip().strip("\"'").strip()
    scheme, _gap, rest = value.rpartition("://")
    default_port = {"http": "80", "https": "443"}.get(scheme, "11434")
    place, _slash, path = rest.partition("/")
    parts = re.fullmatch(r"(\[.*\]|[^:]*):([^:]*)", place)
    host, port = parts.groups() if parts else (place, "")
    host = host.strip("[]") or "127.0.0.1"
    with suppress(ValueError):
        if (address := ip_address(host)).is_unspecified:
            host = "127.0.0.1" if address.version == 4 else "::1"
    if not (port.isdecimal() and int(port) <= 65535):
        port = default_port
    host = f"[{host}]" if ":" in host else host
    return f"{scheme or 'http'}://{host}:{port}/{path}".rstrip("/")


def full_name(model: str) -> str:
    """The form in which two of Ollama's names can be compared."""
    name = model.strip().lower().removesuffix(":local")
    return name if ":" in name.rpartition("/")[2] else f"{name}:latest"


def is_gguf(entry: dict[str, Any]) -> bool:
    details = entry.get("details")
    return isinstance(details, dict) and details.get("format") == "gguf"


async def version(link: Link) -> tuple[int, ...] | None:
    """Ollama's version, or None if the server is something else."""
    try:
        answer = await link.ask("/api/version")
    except failures.Garbled:
        return None
    except failures.Rejected as rejection:
        if rejection.status in (200, 400, 404, 405, 501):  # LM Studio says no with a 200.
            return None
        raise
    return tuple(map(int, re.findall(r"\d{1,9}", str(answer.get("version", "")))[:3])) or None


async def installed(link: Link) -> list[ModelInfo]:
    """Every model that runs on the server's own machine."""
    few_at_once = asyncio.Semaphore(4)

    async def usable(entry: dict[str, Any]) -> ModelInfo | None:
        async with few_at_once:
            try:
                return await describe(link, entry)
            except failures.Rejected:
                return None  # One damaged model must not hide the rest.

    entries = [entry for entry in await _entries(link) if not _is_remote(entry)]
    return [model for model in await asyncio.gather(*map(usable, entries)) if model]


async def find(link: Link, model: str) -> dict[str, Any]:
    """The model's entry in the server's list; or raise EngineError if it is missing or remote."""
    if policy.is_cloud_name(model):
        raise policy.cloud_refusal(model)
    for entry in await _entries(link):
        if full_name(entry["name"]) == full_name(model):
            if _is_remote(entry):
                raise policy.cloud_refusal(model)
            return entry
    raise failures.missing(link.name, model)


async def describe(link: Link, entry: dict[str, Any]) -> ModelInfo:
    shown = await link.ask("/api/show", {"model": entry["name"]})
    with failures.understanding(link.name):
        facts = shown.get("model_info") or {}
        able = shown.get("capabilities") or ["completion"]
        if not {"completion", "embedding"} & set(able):
            raise failures.Rejected(
                _("“%(model)s” does not write text. Choose another model in Settings.")
                % {"model": entry["name"]},
                400,
            )
        return ModelInfo(
            name=entry["name"],
            size=failures.count(entry.get("size")),
            embedding="completion" not in able,
            context=failures.count(
                facts.get(f"{facts.get('general.architecture')}.context_length")
            ),
            sees="vision" in able if shown.get("capabilities") else None,
        )


async def pull(
    url: str, model: str, ca_file: str = "", api_key: str = ""
) -> AsyncGenerator[Progress]:
    """Have Ollama download a model. Pulling again resumes."""
    if policy.is_cloud_name(model):
        raise policy.cloud_refusal(model)
    link = Link(url, ca_file, api_key)
    layers: dict[str, tuple[int, int]] = {}
    async with aclosing(link.lines("/api/pull", {"model": model}, math.inf)) as lines:
        while True:
            try:
                async with asyncio.timeout(PULL_SILENCE_SECONDS):
                    line = link.parse(await anext(lines))
            except TimeoutError, StopAsyncIteration, failures.Interrupted:
                raise EngineError(
                    _(
                        "The download of “%(model)s” stopped. Check that Ollama is running, and "
                        "start it again: it resumes where it left off."
                    )
                    % {"model": model}
                ) from None
            except failures.Rejected as rejection:
                raise EngineError(
                    _(
                        "Ollama could not download “%(model)s”: %(said)s. Check the name, the "
                        "internet connection and the free disk space, and try again."
                    )
                    % {"model": model, "said": rejection.said}
                ) from None
            if size := failures.count(line.get("total")):
                layers[str(line.get("digest"))] = failures.count(line.get("completed")) or 0, size
            done, total = (sum(layer[n] for layer in layers.values()) for n in (0, 1))
            if line.get("status") == "success":
                yield Progress(_("Ready"), total, total)
                return
            yield Progress(_("Checking") if 0 < total == done else _("Downloading"), done, total)


async def _entries(link: Link) -> list[dict[str, Any]]:
    answer = await link.ask("/api/tags")
    with failures.understanding(link.name):
        return [entry | {"name": entry["name"].strip()} for entry in answer["models"] or []]


def _is_remote(entry: dict[str, Any]) -> bool:
    remote = entry.get("remote_host") or entry.get("remote_model")
    return bool(remote) or policy.is_cloud_name(entry["name"])
