"""ComfyUI: queue a workflow, wait for it in the history, and fetch its picture."""

import asyncio
import hashlib
import uuid
from typing import Any
from urllib.parse import quote, urlencode

import httpx
from django.utils.translation import gettext as _

from storyteller.engines import failures
from storyteller.engines.link import Upload
from storyteller.engines.painters import workflows
from storyteller.engines.painters.protocol import Findings, Order, Setup
from storyteller.engines.painters.wire import PainterLink, Refusal, withdrawing
from storyteller.engines.protocol import EngineError

POLL_SECONDS = 0.5
DEFAULTS = {"steps": 25, "scale": 6.0, "sampler": "euler", "scheduler": "normal", "denoise": 1.0}


class ComfyUI:
    def __init__(self, setup: Setup) -> None:
        self.setup, self.link = setup, PainterLink.to(setup)
        self._classes: dict[str, Any] = {}
        self._job = ""

    async def check(self) -> Findings:
        graph = workflows.read(self.setup.workflow)
        for name in dict.fromkeys(node["class_type"] for node in graph.values()):
            self._classes[name] = await self._describe(name)
        with self.link.understanding():
            models = self._models(graph)
        if models == []:
            raise EngineError(
                _(
                    "There is no picture model on %(server)s. Put one in ComfyUI’s "
                    "models/checkpoints folder."
                )
                % {"server": self.link.name}
            )
        return Findings("ComfyUI", models or [], len(workflows.reference_slots(graph)))

    async def paint(self, order: Order, found: Findings) -> bytes:
        graph = await self._graph(order, found)
        # Named by us, so that it can be withdrawn even if the answer never comes.
        self._job = str(uuid.uuid4())
        async with withdrawing(self._withdraw):
            await self._queue(graph)
            while not (done := await self._outcome()):  # noqa: ASYNC110
                await asyncio.sleep(POLL_SECONDS)
        with self.link.understanding():
            picture = self._picture(done)
            # Only ever a query on the server's own /view, whatever the answer holds.
            query = urlencode({key: picture[key] for key in ("filename", "subfolder", "type")})
        return await self.link.fetch(f"/view?{query}")

    async def _describe(self, name: str) -> Any:
        answer = await self.link.ask(f"/object_info/{quote(name, safe='', errors='replace')}")
        with self.link.understanding():
            described = answer.get(name)
            is_remote = described and described.get("api_node")
        if not described:
            raise EngineError(
                _(
                    "The workflow uses the node “%(node)s”, which %(server)s does not have. "
                    "Install it there, or change the workflow in Settings."
                )
                % {"node": name[:80], "server": self.link.name}
            )
        if is_remote:
            raise EngineError(
                _(
                    "The workflow’s node “%(node)s” runs in a cloud, and stories never leave your "
                    "household. In Settings, give a workflow that runs on your own machine."
                )
                % {"node": name[:80]}
            )
        return described

    def _models(self, graph: workflows.Graph) -> list[str] | None:
        """What could stand for %model%, if the workflow has it in a list's place."""
        for node in graph.values():
            takes = self._classes[node["class_type"]]["input"].get("required", {})
            for name, value in node["inputs"].items():
                if value == "%model%":
                    match takes.get(name):
                        case [list(names), *_] | ["COMBO", {"options": list(names)}]:
                            return list(map(str, names))
        return None

    async def _graph(self, order: Order, found: Findings) -> workflows.Graph:
        setup, graph = self.setup, workflows.read(self.setup.workflow)
        if setup.model and found.models and setup.model not in found.models:
            raise failures.missing(self.link.name, setup.model)
        chosen = {"steps": setup.steps, "scale": setup.guidance, "sampler": setup.sampler or None}
        values = DEFAULTS | {name: value for name, value in chosen.items() if value is not None}
        values |= {
            "prompt": order.prompt,
            "negative_prompt": setup.negative,
            "seed": order.seed,
            "width": order.width,
            "height": order.height,
            "model": setup.model or next(iter(found.models), ""),
        }
        slots = workflows.reference_slots(graph)
        for slot, picture in zip(slots, order.references, strict=False):
            values[slot] = await self._upload(picture)
        with self.link.understanding():
            graph = workflows.without(graph, slots[len(order.references) :], self._classes)
        return workflows.fill(graph, values)

    async def _upload(self, picture: bytes) -> str:
        name = f"storyteller-{hashlib.sha256(picture).hexdigest()[:24]}.jpg"
        form = httpx.Request(
            "POST", "/", data={"overwrite": "true"}, files={"image": (name, picture, "image/jpeg")}
        )
        data = await self.link.fetch(
            "/upload/image", Upload(form.headers["Content-Type"], form.read())
        )
        with self.link.understanding():
            return str(self.link.parse(data)["name"])

    async def _queue(self, graph: workflows.Graph) -> None:
        try:
            answer = await self.link.ask("/prompt", {"prompt": graph, "prompt_id": self._job})
        except Refusal as refusal:
            if refusal.status != 400:
                raise
            with self.link.understanding():
                raise self._invalid(refusal.answer) from refusal
        with self.link.understanding():
            self._job = str(answer["prompt_id"])  # An older server chooses its own.

    def _invalid(self, answer: Any) -> EngineError:
        error = answer["error"]
        said = [
            f"{node.get('class_type')}: {each['message']} ({each.get('details')})"
            for node in dict(answer.get("node_errors") or {}).values()
            for each in node["errors"]
        ] or [error["message"]]
        if error["type"] == "prompt_no_outputs":
            said = [_("it needs a Save Image node, and one that works even with no portrait")]
        return EngineError(
            _("The workflow was refused by %(server)s: %(said)s. Change it in Settings.")
            % {"server": self.link.name, "said": "; ".join(said)[:400].rstrip(".")}
        )

    async def _outcome(self) -> Any:
        """The job's entry in the history, or None while it is in the queue."""
        # The queue first: a job leaves it and enters the history in one step.
        if await self._place():
            return None
        history = await self.link.ask(f"/history/{quote(self._job, safe='', errors='replace')}")
        with self.link.understanding():
            if done := history.get(self._job):
                return done
        raise EngineError(
            _(
                "The picture was dropped by %(server)s: it was restarted, or its queue was "
                "cleared. Try again."
            )
            % {"server": self.link.name}
        )

    async def _place(self) -> str:
        queue = await self.link.ask("/queue")
        with self.link.understanding():
            places = ("queue_running", "queue_pending")
            return next((p for p in places if any(job[1] == self._job for job in queue[p])), "")

    def _picture(self, done: Any) -> Any:
        for event, details in (done.get("status") or {}).get("messages", ()):
            if event == "execution_error":
                said = f"{details['node_type']}: {details['exception_message']}"
                raise EngineError(self.link.failed(said))
            if event == "execution_interrupted":
                raise EngineError(
                    _("The picture was stopped on %(server)s. Try again.")
                    % {"server": self.link.name}
                )
        made = [each for node in done["outputs"].values() for each in node.get("images", ())]
        if not made:
            raise EngineError(
                _(
                    "The workflow made no picture. In Settings, give one that ends in a Save Image "
                    "node."
                )
            )
        return ([each for each in made if each["type"] == "output"] or made)[-1]

    async def _withdraw(self) -> None:
        await self.link.fetch("/queue", {"delete": [self._job]})
        # An older server ignores the id, and would stop whatever is running.
        if await self._place() == "queue_running":
            await self.link.fetch("/interrupt", {"prompt_id": self._job})
