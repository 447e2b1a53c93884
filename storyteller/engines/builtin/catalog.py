"""The models on offer, each pinned to the very bytes that its publisher released."""

import os
import platform
from dataclasses import dataclass
from pathlib import Path

import psutil
from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from storyteller.engines.protocol import EngineError, Offer


@dataclass(frozen=True)
class File:
    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Source:
    repository: str
    revision: str
    files: tuple[File, ...]
    gguf: str
    context: int
    converted_bytes: int = 0  # At most. It is 0 where the download is the GGUF file itself.

    @property
    def download_bytes(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def path(self) -> Path:
        return Path(settings.HOME, "models", self.gguf)


_SMOL_TOKENIZER = (
    File(
        "tokenizer.json",
        2_104_556,
        "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
    ),
    File(
        "tokenizer_config.json",
        3764,
        "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df",
    ),
)

SOURCES = {
    "tiny": Source(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "12fd25f77366fa6b3b4b768ec3050bf629380bac",
        (
            *_SMOL_TOKENIZER,
            File(
                "config.json",
                861,
                "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a",
            ),
            File(
                "model.safetensors",
                269_060_552,
                "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
            ),
        ),
        "SmolLM2-135M-Instruct-Q8_0.gguf",
        context=8192,
        converted_bytes=150_000_000,
    ),
    "small": Source(
        "HuggingFaceTB/SmolLM2-360M-Instruct",
        "a10cc1512eabd3dde888204e902eca88bddb4951",
        (
            *_SMOL_TOKENIZER,
            File(
                "config.json",
                846,
                "224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee",
            ),
            File(
                "model.safetensors",
                723_674_912,
                "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
            ),
        ),
        "SmolLM2-360M-Instruct-Q8_0.gguf",
        context=8192,
        converted_bytes=390_000_000,
    ),
    "medium": Source(
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        "31b70e2e869a7173562077fd711b654946d38674",
        (
            *_SMOL_TOKENIZER,
            File(
                "config.json",
                908,
                "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea",
            ),
            File(
                "model.safetensors",
                3_422_777_952,
                "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
            ),
        ),
        "SmolLM2-1.7B-Instruct-Q8_0.gguf",
        context=8192,
        converted_bytes=1_830_000_000,
    ),
    # Openly licensed, never thinks first, and has plain attention, so its prompt cache can rewind.
    "large": Source(
        "unsloth/Qwen3-4B-Instruct-2507-GGUF",
        "a06e946bb6b655725eafa393f4a9745d460374c9",
        (
            File(
                "Qwen3-4B-Instruct-2507-Q4_K_M.gguf",
                2_497_281_120,
                "3605803b982cb64aead44f6c1b2ae36e3acdb41d8e46c8a94c6533bc4c67e597",
            ),
        ),
        "Qwen3-4B-Instruct-2507-Q4_K_M.gguf",
        context=262_144,
    ),
    "minilm": Source(
        "sentence-transformers/all-MiniLM-L12-v2",
        "a50ef00143b4d5391434df20ae11632588ac25be",
        (
            File(
                "config.json",
                615,
                "bc451f333af67312ba0de5018ef1c9ba663cb18549443e568f0bd35262dc1c48",
            ),
            File(
                "tokenizer.json",
                466_247,
                "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
            ),
            File(
                "model.safetensors",
                133_466_304,
                "d2d541e5f101695ae495eacd867a8d025ecfe8f9674fb23aa6cf93cdb60a5542",
            ),
        ),
        "all-MiniLM-L12-v2-F16.gguf",
        context=512,
        converted_bytes=70_000_000,
    ),
}


def _offer(name: str, label: StrOrPromise, note: StrOrPromise) -> Offer:
    return Offer(name, label, SOURCES[name].download_bytes, note)


SIZES = (
    _offer(
        "tiny",
        gettext_lazy("Tiny (SmolLM2 135M)"),
        gettext_lazy("Only for trying things out: it soon loses the plot."),
    ),
    _offer(
        "small",
        gettext_lazy("Small (SmolLM2 360M)"),
        gettext_lazy("Simple stories in English, quick on any computer."),
    ),
    _offer(
        "medium",
        gettext_lazy("Medium (SmolLM2 1.7B)"),
        gettext_lazy("Follows a scene. For 4 cores and 6 GB of memory."),
    ),
    _offer(
        "large",
        gettext_lazy("Large (Qwen3 4B)"),
        gettext_lazy("The ablest, in many languages. For 6 cores and 8 GB."),
    ),
)
EMBEDDER = _offer("minilm", "MiniLM", gettext_lazy("Finds memories by their meaning."))


def source(name: str) -> Source:
    if name not in SOURCES:
        names = ", ".join(size.name for size in SIZES)
        raise EngineError(
            _("There is no built-in size “%(name)s”. Choose one of: %(names)s.")
            % {"name": name, "names": names}
        )
    return SOURCES[name]


def cores() -> int:
    """The physical cores that this process may use. More threads than that only slow a model."""
    physical = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        return min(physical, len(os.sched_getaffinity(0)))
    return physical


def recommended_size() -> str:
    """The largest size that this machine should run at about reading speed."""
    gigabytes = psutil.virtual_memory().total / 1e9
    has_gpu = (platform.system(), platform.machine()) == ("Darwin", "arm64")
    if gigabytes >= 7.5 and (has_gpu or cores() >= 6):
        return "large"
    if gigabytes >= 5.5 and cores() >= 4:
        return "medium"
    return "small" if gigabytes >= 1.8 else "tiny"
