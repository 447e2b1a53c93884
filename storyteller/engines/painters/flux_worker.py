"""Open Dungeon's FLUX worker. It serves no files, so its output folder is read instead."""

import asyncio
import base64
import re
from pathlib import Path

from django.utils.translation import gettext as _

from storyteller.engines.link import MAX_ANSWER
from storyteller.engines.painters.protocol import Findings, Order, Setup
from storyteller.engines.painters.wire import PainterLink
from storyteller.engines.protocol import EngineError

REFERENCES = 2
_PICTURE = re.compile(r"/generated/(\w[\w-]*\.png)", re.ASCII)


class FluxWorker:
    def __init__(self, setup: Setup) -> None:
        self.setup, self.link = setup, PainterLink.to(setup)

    async def check(self) -> Findings:
        health = await self.link.ask("/health")
        with self.link.understanding():
            backends = [str(name) for name, is_ready in health["backends"].items() if is_ready]
            backends.sort(key=lambda name: name != health.get("defaultBackend"))
            is_ready = health["ok"] and backends
        if not is_ready:
            raise EngineError(
                _(
                    "The image generator behind %(server)s is not installed. Finish Open Dungeon’s "
                    "image set-up."
                )
                % {"server": self.link.name}
            )
        await asyncio.to_thread(self._folder)
        return Findings("Open Dungeon’s FLUX worker", backends, REFERENCES, can_stop=False)

    async def paint(self, order: Order, found: Findings) -> bytes:
        setup = self.setup
        body = {
            # It becomes an argument of a command, where a dash would start an option.
            "prompt": re.sub(r"^[-\s]+", "", order.prompt),
            "backend": setup.model or found.models[0],
            "width": order.width,
            "height": order.height,
            "seed": order.seed,
            "steps": setup.steps,
            "guidance": setup.guidance,
            "timeout": int(setup.seconds),
            "references": [
                {"dataUrl": "data:image/jpeg;base64," + base64.b64encode(each).decode()}
                for each in order.references
            ],
        }
        body = {name: value for name, value in body.items() if value is not None}
        answer = await self.link.ask("/generate", body, setup.seconds)
        with self.link.understanding():
            named = _PICTURE.fullmatch(answer["url"])
        if not named:
            raise EngineError(
                _(
                    "The answer from %(server)s names a place outside its own folder, and "
                    "Storyteller looks nowhere else."
                )
                % {"server": self.link.name}
            )
        return await asyncio.to_thread(self._read, named[1])

    def _folder(self) -> Path:
        folder = Path(self.setup.folder)
        try:
            if (folder := folder.expanduser()).is_absolute() and folder.is_dir():
                return folder
        except OSError, RuntimeError:
            pass
        raise EngineError(
            _(
                "The FLUX worker’s output folder was not found. In Settings, give the whole path "
                "of public/generated in Open Dungeon’s folder, as this computer sees it."
            )
        )

    def _read(self, name: str) -> bytes:
        path = self._folder() / name
        try:
            if path.is_file() and not path.is_symlink():
                if path.stat().st_size > MAX_ANSWER:
                    raise self.link.too_large()
                return path.read_bytes()
        except OSError:
            pass
        raise EngineError(
            _(
                "A picture was painted by %(server)s, but can’t be read from the output folder "
                "that Settings names. Give the folder that the worker writes to."
            )
            % {"server": self.link.name}
        )
