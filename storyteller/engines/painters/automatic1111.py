"""AUTOMATIC1111's API, which Forge, stable-diffusion.cpp and KoboldCpp speak too."""

import asyncio
import base64
import io
import uuid
from functools import partial

from django.utils.translation import gettext as _
lazy from PIL import Image, ImageOps

from storyteller.engines import failures
from storyteller.engines.painters import markup
from storyteller.engines.painters.protocol import MOST_REFERENCES, Findings, Order, Setup
from storyteller.engines.painters.wire import PainterLink, withdrawing
from storyteller.engines.protocol import EngineError

WEB_UI = "AUTOMATIC1111 or Forge"
CPP = "stable-diffusion.cpp or KoboldCpp"
CPP_HASH = "8888888888"  # Both give this for their one model, and only they take references.
WEB_UI_STEPS = 25  # Its API would take 50.


class Automatic1111:
    def __init__(self, setup: Setup) -> None:
        self.setup, self.link = setup, PainterLink.to(setup)

    async def check(self) -> Findings:
        listed = await self.link.ask("/sdapi/v1/sd-models")
        with self.link.understanding():
            models = [str(model["title"]) for model in listed]
            is_cpp = any(model.get("hash") == CPP_HASH for model in listed)
        if not models:
            raise EngineError(
                _("There is no picture model on %(server)s. Give it one.")
                % {"server": self.link.name}
            )
        if is_cpp:
            return Findings(CPP, models, MOST_REFERENCES, can_stop=False)
        return Findings(WEB_UI, models, 0)

    async def paint(self, order: Order, found: Findings) -> bytes:
        setup, task = self.setup, f"task(storyteller-{uuid.uuid4().hex})"
        body = {
            "prompt": markup.without_settings(order.prompt),
            "negative_prompt": setup.negative,
            "width": order.width,
            "height": order.height,
            "seed": order.seed,
            "batch_size": 1,
            "steps": setup.steps,
            "cfg_scale": setup.guidance,
            "sampler_name": setup.sampler or None,
        }
        if found.program == CPP:
            body["extra_images"] = await asyncio.to_thread(_padded_references, order)
        else:
            body |= {"steps": setup.steps or WEB_UI_STEPS, "force_task_id": task}
            if setup.model:
                body["override_settings"] = {"sd_model_checkpoint": self._model(found)}
        body = {name: value for name, value in body.items() if value is not None}
        async with withdrawing(partial(self._withdraw, task, found)):
            answer = await self.link.ask("/sdapi/v1/txt2img", body, setup.seconds)
        with self.link.understanding():
            picture = next(iter(answer["images"] or ()), "")
            return base64.b64decode(picture.rpartition(",")[2])  # Some send a data URL.

    def _model(self, found: Findings) -> str:
        """A title gains its hash, in brackets, when the model is first loaded."""
        for title in found.models:
            if title.partition(" [")[0] == self.setup.model.partition(" [")[0]:
                return title
        raise failures.missing(self.link.name, self.setup.model)

    async def _withdraw(self, task: str, found: Findings) -> None:
        """Interrupt stops whatever is running, so only once the server says that it is ours."""
        if found.program == WEB_UI:
            asked = {"id_task": task, "live_preview": False}
            progress = await self.link.ask("/internal/progress", asked)
            if isinstance(progress, dict) and progress.get("active"):
                await self.link.fetch("/sdapi/v1/interrupt", asked)


def _padded_references(order: Order) -> list[str]:
    """stable-diffusion.cpp crops each to the picture's shape, which would cut off a head."""
    padded = []
    for jpeg in order.references:
        page = ImageOps.pad(
            Image.open(io.BytesIO(jpeg)), (order.width, order.height), color="white"
        )
        page.save(encoded := io.BytesIO(), "JPEG", quality=90)
        padded.append(base64.b64encode(encoded.getvalue()).decode())
    return padded
