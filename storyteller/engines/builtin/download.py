"""Fetches a model's files from Hugging Face: the one thing that leaves the household."""

import asyncio
import hashlib
import os
from collections.abc import AsyncGenerator
from pathlib import Path

import httpx
from django.utils.translation import gettext as _

from storyteller.engines.builtin.catalog import File, Source
from storyteller.engines.link import tls_context
from storyteller.engines.protocol import EngineError

SILENCE_SECONDS = 120.0
ATTEMPTS = 3  # In a row that bring nothing new.
RETRY_SECONDS = 1.0
STEP = 1 << 20  # Between reports of progress.


def bytes_fetched(file: File, folder: Path) -> int:
    for path in (folder / file.name, _partial(file, folder)):
        if path.exists():
            return min(path.stat().st_size, file.size)
    return 0


async def fetch(source: Source, file: File, folder: Path) -> AsyncGenerator[int]:
    """Yield the bytes so far. The file takes its name in `folder` only once it is verified."""
    target, partial = folder / file.name, _partial(file, folder)
    if target.exists():
        return
    hub = os.environ.get("HF_ENDPOINT") or "https://huggingface.co"
    url = f"{hub.rstrip('/')}/{source.repository}/resolve/{source.revision}/{file.name}"
    partial.parent.mkdir(parents=True, exist_ok=True)
    failed = furthest = 0
    async with httpx.AsyncClient(
        verify=await asyncio.to_thread(tls_context),
        trust_env=False,
        follow_redirects=True,  # Large files come from a CDN. The checksum vouches for them.
        timeout=httpx.Timeout(SILENCE_SECONDS, connect=20),
        headers={"Accept-Encoding": "identity"},
    ) as client:
        while (have := bytes_fetched(file, folder)) < file.size:
            failed, furthest = (0, have) if have > furthest else (failed, furthest)
            if failed == ATTEMPTS:
                raise EngineError(
                    _(
                        "The download from Hugging Face did not get through. Check the internet "
                        "connection and start it again: it resumes where it left off."
                    )
                )
            await asyncio.sleep(RETRY_SECONDS * failed)
            failed += 1
            headers = {"Range": f"bytes={have}-"} if have else {}
            try:
                async with client.stream("GET", url, headers=headers) as response:
                    if response.status_code == 429 or response.is_server_error:
                        continue
                    if not response.is_success:
                        raise EngineError(
                            _(
                                "Hugging Face would not send %(repository)s (error %(status)s). "
                                "Try again later, or choose another size."
                            )
                            % {"repository": source.repository, "status": response.status_code}
                        )
                    # A server may ignore the range, and start from the beginning.
                    with partial.open("ab" if response.status_code == 206 else "wb") as out:
                        async for chunk in response.aiter_bytes():
                            await asyncio.to_thread(out.write, chunk)
                            if out.tell() > file.size:
                                break
                            if out.tell() - have >= STEP:
                                yield (have := out.tell())
            except httpx.RequestError:
                continue
    await asyncio.to_thread(_accept, file, partial, target)


def _partial(file: File, folder: Path) -> Path:
    return folder / f"{file.name}.part"


def _accept(file: File, partial: Path, target: Path) -> None:
    with partial.open("r+b") as data:
        intact = hashlib.file_digest(data, "sha256").hexdigest() == file.sha256
        os.fsync(data.fileno())
    if not intact:
        partial.unlink()
        raise EngineError(_("The download arrived damaged, and was thrown away. Start it again."))
    partial.replace(target)
