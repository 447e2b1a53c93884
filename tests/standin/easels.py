"""Stand-in picture servers on loopback, which check requests as the real programs do.

with ComfyUI() as server:
    server.hold = threading.Event()  # Paintings wait for it.
    server.trouble = "error"  # Or "no picture", "nonsense", "huge", "drop", "redirect".
"""

import base64
import contextlib
import email
import io
import json
import random
import re
import socket
import tempfile
import threading
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from PIL import Image, ImageOps

from storyteller.engines.painters import PainterKind, Setup
from tests.standin.server import _Listener
from tests.standin.wire import Call


@dataclass
class Painted:
    prompt: str
    width: int
    height: int
    seed: int
    references: list = field(default_factory=list)
    request: dict = field(default_factory=dict)


def picture(width=64, height=64, seed=0, format="PNG"):
    """A gradient whose colours follow the seed."""
    dice = random.Random(seed)
    ends = [tuple(dice.randrange(256) for _ in "rgb") for _ in range(2)]
    image = ImageOps.colorize(Image.linear_gradient("L").resize((width, height)), *ends)
    image.save(encoded := io.BytesIO(), format, compress_level=1)
    return encoded.getvalue()


def decoded(data):
    Image.open(io.BytesIO(data)).verify()
    return data


class _Call(Call):
    def do_GET(self):
        self.raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_json = self.raw and self.headers["Content-Type"] == "application/json"
        self.body = json.loads(self.raw) if is_json else {}
        address = urlsplit(self.path)
        self.query = {name: values[0] for name, values in parse_qs(address.query).items()}
        self.server.easel.serve(self, f"{self.command} {address.path}")

    do_POST = do_GET


class Easel:
    def __init__(self):
        self.requests, self.painted = [], []
        self.trouble, self.hold, self.authorization = "", None, None
        self.leads_to = ""  # Where a redirect points.
        self.stopped, self.interrupted = threading.Event(), threading.Event()
        self.lock = threading.Lock()
        self._http = _Listener(("127.0.0.1", 0), _Call)
        self._http.easel = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def stop(self):
        self.stopped.set()
        self._http.shutdown()
        self._http.server_close()
        for connection in list(self._http.connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    @property
    def settings(self):
        return {"kind": self.kind, "url": self.url}

    def setup(self, **changes):
        return Setup(**self.settings | changes)

    def serve(self, call, route):
        self.requests.append(route)
        if self.authorization and call.headers["Authorization"] != self.authorization:
            call.send({"detail": "Incorrect username or password"}, 401)
        elif self.trouble == "redirect":
            call.send(b"", 307, Location=self.leads_to)
        elif self.trouble == "nonsense":
            call.send(b"<html>A router's front page</html>")
        elif self.trouble == "drop" and route == self.paints_at:
            call.close_connection = True
        else:
            self.answer(call, route)

    def work(self, order):
        """The picture's bytes, or None if it was interrupted."""
        self.interrupted.clear()
        self.painted.append(order)
        while self.hold and not self.hold.wait(0.01):
            if self.interrupted.is_set() or self.stopped.is_set():
                return None
        spoilt = {
            "no picture": lambda: b"<script>no picture</script>",
            "huge": lambda: bytes(33 << 20),
        }
        return spoilt.get(self.trouble, lambda: picture(order.width, order.height, order.seed))()


class WebUI(Easel):
    """AUTOMATIC1111 and Forge. They ignore fields that they do not know."""

    kind, paints_at = PainterKind.AUTOMATIC1111, "POST /sdapi/v1/txt2img"
    models = [
        {"title": "inkwash.safetensors [0a1b2c3d4e]", "hash": "0a1b2c3d4e"},
        {"title": "oils.safetensors", "hash": None},
    ]
    types = {
        "prompt": str,
        "width": int,
        "height": int,
        "seed": int,
        "steps": int,
        "cfg_scale": int | float,
    }
    running = None

    def answer(self, call, route):
        if route == "GET /sdapi/v1/sd-models":
            call.send(self.models)
        elif route == self.paints_at:
            self.txt2img(call, call.body)
        elif route == "POST /internal/progress":
            call.send({"active": call.body["id_task"] == self.running})
        elif route == "POST /sdapi/v1/interrupt":
            self.interrupted.set()
            call.send({})
        else:
            call.send({"detail": "Not Found"}, 404)

    def txt2img(self, call, body):
        if wrong := [n for n in body if not isinstance(body[n], self.types.get(n, object))]:
            return call.send({"detail": [{"loc": ["body", wrong[0]], "msg": "not valid"}]}, 422)
        if body.get("sampler_name", "Euler") not in ("Euler", "DPM++ 2M"):
            return call.send({"error": "HTTPException", "detail": "Sampler not found"}, 404)
        if self.trouble == "error":
            failure = {"error": "OutOfMemoryError", "detail": "", "errors": "CUDA out of memory."}
            return call.send(failure, 500)
        with self.lock:
            self.running = body.get("force_task_id")
            size = body.get("width", 512), body.get("height", 512)
            data = self.work(Painted(body["prompt"], *size, body["seed"], self.taken(body), body))
            self.running = None
        call.send({"images": [base64.b64encode(data or b"").decode()], "info": ""})

    def taken(self, body):
        return []


class Cpp(WebUI):
    """stable-diffusion.cpp and KoboldCpp, which can't be interrupted."""

    models = [{"title": "flux-kontext", "hash": "8888888888"}]

    def answer(self, call, route):
        if route not in ("GET /sdapi/v1/sd-models", self.paints_at):
            call.send(b"", 404)
        elif route == self.paints_at and not call.body.get("prompt"):
            call.send({"error": "prompt required"}, 400)
        elif re.search("<sd_cpp_extra_args>.*</sd_cpp_extra_args>", call.body.get("prompt", "")):
            call.send({"error": "invalid sd_cpp_extra_args"}, 400)
        else:
            super().answer(call, route)

    def taken(self, body):
        """stable-diffusion.cpp keeps the middle of each, in the shape of the picture."""
        images = (Image.open(io.BytesIO(base64.b64decode(each))) for each in body["extra_images"])
        return [ImageOps.fit(image, (body["width"], body["height"])) for image in images]


class FluxWorker(Easel):
    kind, paints_at = PainterKind.FLUX_WORKER, "POST /generate"

    def __init__(self):
        super().__init__()
        self._folder = tempfile.TemporaryDirectory()
        self.folder, self.says_url = Path(self._folder.name, "generated"), None
        self.folder.mkdir()
        self.backends = {"mflux-hs": False, "sdnq-hs": True}

    def __exit__(self, *exception):
        self.stop()
        self._folder.cleanup()

    @property
    def settings(self):
        return super().settings | {"folder": str(self.folder)}

    def answer(self, call, route):
        if route == "GET /health":
            call.send({"ok": True, "defaultBackend": "sdnq-hs", "backends": self.backends})
        elif route == self.paints_at:
            try:
                with self.lock:
                    call.send(self.generate(call.body))
            except ValueError as error:
                call.send({"error": "Image generation failed.", "detail": str(error)}, 500)
        else:
            call.send({"error": "Not found."}, 404)

    def generate(self, body):
        if not self.backends.get(body.get("backend") or "sdnq-hs"):
            raise ValueError(f"Unsupported backend: {body.get('backend')}")
        if body["prompt"].strip()[:1] in ("", "-"):
            raise ValueError("Missing prompt.")
        if self.trouble == "error":
            raise ValueError("code 1\nTraceback (most recent call last):\n ...\nCUDA out of memory")
        urls = [each["dataUrl"].partition(",") for each in body.get("references", [])[:2]]
        assert all(kind == "data:image/jpeg;base64" for kind, _, _ in urls)
        references = [decoded(base64.b64decode(data)) for _, _, data in urls]
        size = (max(256, min(2048, body[side])) for side in ("width", "height"))
        name = f"1700000000-{body['seed']}-sdnq-hs-a-picture.png"
        if data := self.work(Painted(body["prompt"], *size, body["seed"], references, body)):
            (self.folder / name).write_bytes(data)
        return {"url": self.says_url or f"/generated/{name}", "warnings": []}


def _takes(output=(), optional=None, **required):
    def inputs(kinds):
        return {name: [kind, {}] for name, kind in (kinds or {}).items()}

    return {"input": {"required": inputs(required), "optional": inputs(optional)}, "output": output}


class ComfyUI(Easel):
    kind, paints_at = PainterKind.COMFYUI, "POST /prompt"

    def __init__(self):
        super().__init__()
        self.checkpoints = ["inkwash.safetensors", "oils.safetensors"]
        self.uploads, self.files, self.history = {}, {}, {}
        self.pending, self.running = [], []
        self.is_old = False  # It then names jobs itself, and interrupts whichever is running.

    @property
    def classes(self):
        return {
            "CheckpointLoaderSimple": _takes(["MODEL", "CLIP", "VAE"], ckpt_name=self.checkpoints),
            "CLIPTextEncode": _takes(["CONDITIONING"], text="STRING", clip="CLIP"),
            "EmptyLatentImage": _takes(["LATENT"], width="INT", height="INT", batch_size="INT"),
            "KSampler": _takes(
                ["LATENT"],
                **{"model": "MODEL", "seed": "INT", "steps": "INT", "cfg": "FLOAT"},
                **{
                    "sampler_name": ["euler", "dpmpp_2m"],
                    "scheduler": ["normal", "karras", "simple"],
                },
                **{"positive": "CONDITIONING", "negative": "CONDITIONING"},
                **{"latent_image": "LATENT", "denoise": "FLOAT"},
            ),
            "VAEDecode": _takes(["IMAGE"], samples="LATENT", vae="VAE"),
            "VAEEncode": _takes(["LATENT"], pixels="IMAGE", vae="VAE"),
            "LoadImage": _takes(["IMAGE", "MASK"], image=list(self.uploads)),
            "ReferenceLatent": _takes(
                ["CONDITIONING"], {"latent": "LATENT"}, conditioning="CONDITIONING"
            ),
            "UNETLoader": _takes(["MODEL"], unet_name="STRING", weight_dtype=["default"]),
            "DualCLIPLoader": _takes(
                ["CLIP"], clip_name1="STRING", clip_name2="STRING", type=["flux"]
            ),
            "VAELoader": _takes(["VAE"], vae_name="STRING"),
            "FluxGuidance": _takes(["CONDITIONING"], conditioning="CONDITIONING", guidance="FLOAT"),
            "ConditioningZeroOut": _takes(["CONDITIONING"], conditioning="CONDITIONING"),
            "IPAdapter": _takes(["MODEL"], model="MODEL", image="IMAGE"),
            "PreviewImage": _takes(images="IMAGE"),
            "SaveImage": _takes(images="IMAGE", filename_prefix="STRING"),
            "OpenAIDalle3": _takes(["IMAGE"], prompt="STRING") | {"api_node": True},
        }

    def answer(self, call, route):
        name = unquote(route.rpartition("/")[2])
        if route.startswith("GET /object_info/"):
            call.send({name: self.classes[name]} if name in self.classes else {})
        elif route.startswith("GET /history/"):
            call.send({name: self.history[name]} if name in self.history else {})
        elif route == "GET /queue":
            queues = {"queue_pending": self.pending, "queue_running": self.running}
            call.send({key: [[0, job, {}] for job in list(jobs)] for key, jobs in queues.items()})
        elif route == "POST /queue":
            self.pending[:] = [job for job in self.pending if job not in call.body["delete"]]
            call.send(b"")
        elif route == "POST /interrupt":
            if self.is_old or call.body.get("prompt_id") in (None, *self.running):
                self.interrupted.set()
            call.send(b"")
        elif route == "POST /upload/image":
            head = f"Content-Type: {call.headers['Content-Type']}\r\n\r\n".encode()
            [part] = [
                p for p in email.message_from_bytes(head + call.raw).walk() if p.get_filename()
            ]
            assert part.get_param("name", header="Content-Disposition") == "image"
            self.uploads[part.get_filename()] = decoded(part.get_payload(decode=True))
            call.send({"name": part.get_filename(), "subfolder": "", "type": "input"})
        elif route == self.paints_at:
            self.queue(call, call.body["prompt"])
        elif route == "GET /view" and (call.query["type"], call.query["filename"]) in self.files:
            call.send(self.files[call.query["type"], call.query["filename"]])
        else:
            call.send(b"404: Not Found", 404)

    def queue(self, call, graph):
        ends = [
            key for key, node in graph.items() if not self.classes[node["class_type"]]["output"]
        ]
        problems = {
            key: {"class_type": node["class_type"], "errors": errors}
            for key, node in graph.items()
            if (errors := list(self.problems(graph, node)))
        }
        if problems or not ends:
            kind = "prompt_outputs_failed_validation" if ends else "prompt_no_outputs"
            error = {"type": kind, "message": "Prompt failed", "details": ""}
            return call.send({"error": error, "node_errors": problems}, 400)
        job = str(uuid.uuid4() if self.is_old else uuid.UUID(call.body["prompt_id"]))
        self.pending.append(job)
        threading.Thread(target=self.run, args=[job, graph, ends], daemon=True).start()
        call.send({"prompt_id": job, "number": 0, "node_errors": {}})

    def problems(self, graph, node):
        takes = self.classes[node["class_type"]]["input"]
        for name, (kind, _) in (takes["required"] | takes["optional"]).items():
            value = node["inputs"].get(name)
            plain = {"INT": int, "FLOAT": int | float, "STRING": str}
            if value is None:
                message = name in takes["required"] and "Required input is missing"
            elif isinstance(kind, list):
                message = value not in kind and "Value not in list"
            elif kind in plain:
                message = not isinstance(value, plain[kind]) and "Failed to convert an input value"
            else:
                gives = self.classes[graph[value[0]]["class_type"]]["output"][value[1]]
                message = gives != kind and "Return type mismatch between linked nodes"
            if message:
                yield {"message": message, "details": f"{name}: {value!r}"}

    def run(self, job, graph, ends):
        def inputs(class_type):
            return [node["inputs"] for node in graph.values() if node["class_type"] == class_type]

        with self.lock:
            if job not in self.pending:
                return
            self.running.append(job)
            self.pending.remove(job)
            size = (inputs("EmptyLatentImage") or [{"width": 64, "height": 64}])[0]
            references = [self.uploads[each["image"]] for each in inputs("LoadImage")]
            prompt, seed = inputs("CLIPTextEncode")[0]["text"], inputs("KSampler")[0]["seed"]
            data = self.work(
                Painted(prompt, size["width"], size["height"], seed, references, graph)
            )
            outputs, messages = {}, [["execution_start", {}]]
            if data is None:
                messages.append(["execution_interrupted", {}])
            elif self.trouble == "error":
                failure = {"node_type": "KSampler", "exception_message": "CUDA out of memory"}
                messages.append(["execution_error", failure])
            else:
                for key in ends:
                    kind = "output" if graph[key]["class_type"] == "SaveImage" else "temp"
                    name = f"a & b_{job}_{key}.png"
                    self.files[kind, name] = data
                    outputs[key] = {"images": [{"filename": name, "subfolder": "", "type": kind}]}
            self.history[job] = {"outputs": outputs, "status": {"messages": messages}}
            self.running.remove(job)


EASELS = [ComfyUI, WebUI, Cpp, FluxWorker]
