"""From nothing to a GGUF file in the data folder. A file with its final name is always whole."""

import asyncio
import shutil
from collections.abc import AsyncGenerator
from contextlib import aclosing
from pathlib import Path

from django.utils.translation import gettext as _
from filelock import AsyncFileLock

from storyteller.engines.builtin import catalog, download
from storyteller.engines.builtin.catalog import EMBEDDER, SOURCES, Source
from storyteller.engines.builtin.process import Process
from storyteller.engines.protocol import EngineError, Progress

SPARE_BYTES = 100_000_000  # The stories live on the same disk.


def is_installed(size: str) -> bool:
    """Whether a size, or the embedder, is ready to run."""
    return size in SOURCES and SOURCES[size].path.is_file()


async def install(size: str, *, embedder: bool = True) -> AsyncGenerator[Progress]:
    """Download a size and the embedder, or whatever is still missing of them.

    Closing the generator pauses the download, and the next call resumes it.
    """
    names = dict.fromkeys([size, EMBEDDER.name] if embedder else [size])
    wanted = [catalog.source(name) for name in names if not is_installed(name)]
    total = sum(source.download_bytes for source in wanted)
    before = 0
    try:
        _require_space(wanted)
        for source in wanted:
            yield Progress(_("Downloading"), before + _fetched(source), total)
            # Another window, or the command line, may be installing the same model.
            async with AsyncFileLock(source.path.with_suffix(".lock"), run_in_executor=False):
                if not source.path.is_file():
                    async with aclosing(_install(source)) as steps:
                        async for status, done in steps:
                            yield Progress(status, before + done, total)
            before += source.download_bytes
    except OSError as error:
        raise EngineError(
            _(
                "The model could not be saved (%(cause)s). Check that the data folder has free "
                "space and can be written to, and start the download again."
            )
            % {"cause": error.strerror or error}
        ) from error
    yield Progress(_("Ready"), total, total)


async def _install(source: Source) -> AsyncGenerator[tuple[str, int]]:
    folder = _folder(source)
    before = 0
    for file in source.files:
        resumed = _fetched(source)
        async with aclosing(download.fetch(source, file, folder)) as steps:
            async for done in steps:
                yield _("Downloading"), max(resumed, before + done)
        before += file.size
    if source.converted_bytes:
        yield _("Preparing the model"), before
        await _convert(folder, folder / source.gguf)
    (folder / source.gguf).replace(source.path)
    await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


async def _convert(folder: Path, target: Path) -> None:
    # In a process of its own, which gives its memory back.
    converter = Process("convert", {"folder": str(folder), "target": str(target)})
    try:
        if await asyncio.to_thread(converter.answer) is None:
            raise EngineError(
                _(
                    "The model could not be prepared (%(cause)s). Free some memory and disk space, "
                    "and try again: the download is kept."
                )
                % {"cause": converter.last_words()}
            )
    finally:
        converter.stop()


def _require_space(wanted: list[Source]) -> None:
    if not wanted:
        return
    models = wanted[0].path.parent
    models.mkdir(parents=True, exist_ok=True)
    needed = SPARE_BYTES + sum(s.download_bytes - _fetched(s) + s.converted_bytes for s in wanted)
    if (free := shutil.disk_usage(models).free) < needed:
        raise EngineError(
            _(
                "This needs %(needed).1f GB of disk space in %(models)s, and %(free).1f GB is "
                "free. Free some space, or choose a smaller size."
            )
            % {"needed": needed / 1e9, "models": models, "free": free / 1e9}
        )


def _folder(source: Source) -> Path:
    return source.path.with_suffix(f".{source.revision[:8]}.download")


def _fetched(source: Source) -> int:
    return sum(download.bytes_fetched(file, _folder(source)) for file in source.files)
