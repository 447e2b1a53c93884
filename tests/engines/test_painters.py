"""Each picture server's contract, over real HTTP."""

import asyncio
import base64
import copy
import io
import json
import socket
import threading
from pathlib import Path

import pytest
from PIL import Image

from storyteller.engines import EngineError, painters
from storyteller.engines.painters import Order, PainterKind, Setup, comfyui, markup, workflows
from tests.device import until
from tests.server import nobody_home
from tests.standin.easels import EASELS, ComfyUI, Cpp, FluxWorker, WebUI, picture

FACES = [picture(seed=seed, format="JPEG") for seed in range(5)]


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(comfyui, "POLL_SECONDS", 0.01)


@pytest.fixture(params=EASELS)
def easel(request):
    with request.param() as server:
        yield server


def only(*kinds):
    return pytest.mark.parametrize("easel", kinds, indirect=True)


def order(prompt="a lighthouse", references=()):
    return Order(prompt, 384, 256, 7, references)


def paint(easel, prompt="a lighthouse", references=(), **changes):
    return asyncio.run(painters.paint(easel.setup(**changes), order(prompt, references)))[0]


def failure(easel, **changes):
    with pytest.raises(EngineError) as raised:
        paint(easel, **changes)
    return str(raised.value)


def cancel(easel, once):
    async def run():
        task = asyncio.create_task(painters.paint(easel.setup(), order()))
        await asyncio.to_thread(until, once)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(run())


def workflow(**nodes):
    """Ours, with nodes added, `n8=("LoadImage", {...})`, or inputs changed, `n5={...}`."""
    graph = copy.deepcopy(workflows.DEFAULT)
    for key, node in nodes.items():
        if isinstance(node, dict):
            graph[key[1:]]["inputs"] |= node
        else:
            graph[key[1:]] = {"class_type": node[0], "inputs": node[1]}
    return json.dumps(graph)


WITH_FACES = workflow(
    n5={"model": ["9", 0], "positive": ["12", 0]},
    n8=("LoadImage", {"image": "%reference_1%"}),
    n9=("IPAdapter", {"model": ["1", 0], "image": ["8", 0]}),
    n10=("LoadImage", {"image": "%reference_2%"}),
    n11=("VAEEncode", {"pixels": ["10", 0], "vae": ["1", 2]}),
    n12=("ReferenceLatent", {"conditioning": ["2", 0], "latent": ["11", 0]}),
)


def test_it_paints_what_was_ordered(easel):
    prompt = 'a "quoted" fjord, %seed%, \\n 灯台'
    assert paint(easel, prompt) == picture(384, 256, 7)
    assert [each.prompt for each in easel.painted] == [prompt]


def test_a_connection_test_paints_nothing(easel):
    found = asyncio.run(painters.check(easel.setup()))

    assert found.models
    assert found.references == {ComfyUI: 0, WebUI: 0, Cpp: 4, FluxWorker: 2}[type(easel)]
    assert all(route.startswith("GET") for route in easel.requests)


def test_references_go_as_far_as_the_server_takes_them(easel):
    paint(easel, references=FACES)
    taken = {ComfyUI: 0, WebUI: 0, Cpp: 4, FluxWorker: 2}[type(easel)]
    references = easel.painted[0].references
    assert len(references) == taken
    assert type(easel) is Cpp or references == FACES[:taken]


@only(Cpp)
def test_a_tall_portrait_keeps_its_head_in_a_wide_picture(easel):
    portrait = Image.new("RGB", (300, 400), "blue")
    portrait.paste("red", (0, 0, 300, 80))
    portrait.save(encoded := io.BytesIO(), "JPEG")

    paint(easel, references=[encoded.getvalue()])

    red, _green, blue = easel.painted[0].references[0].getpixel((192, 10))
    assert red > 200 and blue < 50


@only(FluxWorker)
def test_the_workers_own_choice_of_backend_is_kept(easel):
    easel.backends["mflux-hs"] = True
    paint(easel)
    assert easel.painted[0].request["backend"] == "sdnq-hs"


def test_a_server_that_is_down_is_named(easel):
    assert "cannot reach the picture server at 127.0.0.1" in failure(easel, url=nobody_home())


def test_a_slow_server_is_given_up_on(easel):
    easel.hold = threading.Event()
    assert "stopped waiting" in failure(easel, seconds=0.5)
    if type(easel) in (ComfyUI, WebUI):
        assert easel.interrupted.is_set()


@pytest.mark.parametrize(
    ("trouble", "said"),
    [
        ("error", "CUDA out of memory. Try again"),
        ("nonsense", "made no sense"),
        ("drop", "was cut off"),
        ("huge", "over 32 MB"),
    ],
)
def test_a_failure_is_explained(easel, trouble, said):
    easel.trouble = trouble
    assert said in failure(easel)


def test_a_redirect_is_not_followed(easel):
    with WebUI() as elsewhere:
        easel.trouble, easel.leads_to = "redirect", elsewhere.url
        assert "follows none" in failure(easel)
        assert elsewhere.requests == []


def test_the_wrong_kind_of_server_is_noticed(easel):
    other = PainterKind.AUTOMATIC1111 if easel.kind == PainterKind.COMFYUI else PainterKind.COMFYUI
    assert "Check its address and its kind" in failure(easel, kind=other)


@pytest.mark.parametrize("painter", PainterKind)
@pytest.mark.parametrize("host", ["203.0.113.9", "169.254.169.254"])
def test_an_address_outside_the_household_is_refused_with_no_connection(painter, host, monkeypatch):
    def connect(*args):
        pytest.fail("A connection was attempted.")

    monkeypatch.setattr(socket.socket, "connect", connect)
    monkeypatch.setattr(socket.socket, "connect_ex", connect)
    setup = Setup(painter, f"http://{host}:7860")
    for attempt in (lambda: painters.check(setup), lambda: painters.paint(setup, order())):
        with pytest.raises(EngineError, match="never leave"):
            asyncio.run(attempt())


@only(ComfyUI, WebUI)
def test_cancelling_stops_our_painting(easel):
    easel.hold = threading.Event()
    cancel(easel, once=lambda: easel.painted)
    assert easel.interrupted.is_set()


@only(ComfyUI)
@pytest.mark.parametrize("is_old", [False, True])
def test_cancelling_on_comfyui_leaves_another_persons_painting_alone(easel, is_old):
    easel.is_old = is_old
    with easel.lock:
        easel.running.append("another person's")
        cancel(easel, once=lambda: "GET /queue" in easel.requests)
        assert easel.pending == []
    assert "POST /interrupt" not in easel.requests


@only(WebUI)
def test_cancelling_on_the_web_ui_leaves_another_persons_painting_alone(easel):
    with easel.lock:
        easel.running = "another person's"
        cancel(easel, once=lambda: easel.paints_at in easel.requests)
    assert "POST /internal/progress" in easel.requests
    assert "POST /sdapi/v1/interrupt" not in easel.requests


@only(ComfyUI)
def test_a_job_that_comfyui_drops_is_not_waited_for(easel):
    threading.Thread(target=lambda: until(lambda: easel.pending).clear()).start()
    with easel.lock:
        assert "was dropped" in failure(easel)


@only(ComfyUI)
def test_an_older_comfyui_names_the_job_itself(easel):
    easel.is_old = True
    assert paint(easel) == picture(384, 256, 7)


@only(ComfyUI)
def test_settings_reach_the_workflow_as_numbers_and_names(easel):
    paint(easel, model="oils.safetensors", steps=4, guidance=1.5, negative="blur")
    graph = easel.painted[0].request

    assert graph["1"]["inputs"]["ckpt_name"] == "oils.safetensors"
    assert graph["3"]["inputs"]["text"] == "blur"
    assert (graph["5"]["inputs"]["steps"], graph["5"]["inputs"]["cfg"]) == (4, 1.5)


@only(ComfyUI)
def test_a_prompt_stays_text_in_a_players_workflow(easel):
    prompt = '"}, "9": {"class_type": "OpenAIDalle3"} %model% \\1'
    saver = ("SaveImage", {"images": ["6", 0], "filename_prefix": "%date:yyyy%"})
    own = workflow(n2={"text": "ink, %prompt%, %width% wide"}, n5={"seed": 1}, n8=saver)
    paint(easel, prompt, workflow=own)

    [painted] = easel.painted
    assert painted.prompt == f"ink, {prompt}, 384 wide"
    assert painted.request.keys() == json.loads(own).keys()
    assert painted.request["8"]["inputs"]["filename_prefix"] == "%date:yyyy%"
    assert painted.seed == 7


@only(ComfyUI)
@pytest.mark.parametrize(("faces", "model"), [(0, "1"), (1, "9"), (2, "9"), (3, "9")])
def test_a_workflow_takes_as_many_portraits_as_there_are(easel, faces, model):
    paint(easel, references=FACES[:faces], workflow=WITH_FACES)

    [painted] = easel.painted
    assert painted.references == FACES[: min(faces, 2)]
    assert painted.request["5"]["inputs"]["model"] == [model, 0]
    assert ("latent" in painted.request["12"]["inputs"]) == (faces >= 2)


@only(ComfyUI)
@pytest.mark.parametrize(
    ("own", "said"),
    [
        ('{"nodes": [], "links": []}', "Export (API)"),
        ('{"3": {"inputs": {"seed": %seed%}}}', "needs quotes"),
        ("[" * 100_000, "not JSON"),
        ("[1]", "not a ComfyUI workflow"),
        (workflow(n2={"text": "a cat"}), "Put %prompt%"),
        (workflow(n3={"text": "%user_avatar%"}), "nothing to put for %user_avatar%"),
        (workflow(n8=("Fancy/../Node", {})), "“Fancy/../Node”, which"),
        (workflow(n8=("OpenAIDalle3", {"prompt": "%prompt%"})), "never leave"),
        (workflow(n5={"scheduler": "odd"}), "KSampler: Value not in list (scheduler: 'odd')"),
        (
            workflow(
                n4=("VAEEncode", {"pixels": ["8", 0], "vae": ["1", 2]}),
                n8=("LoadImage", {"image": "%reference_1%"}),
            ),
            "even with no portrait",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_workflow_that_cannot_work_is_explained(easel, own, said):
    assert said in failure(easel, workflow=own)
    assert easel.painted == []


@only(ComfyUI, WebUI)
def test_a_model_that_has_gone_is_named(easel):
    assert "“gone.ckpt” was not found" in failure(easel, model="gone.ckpt")
    easel.checkpoints = easel.models = []
    assert "no picture model" in failure(easel)


@only(WebUI)
def test_the_web_ui_takes_a_model_a_sampler_and_a_password(easel):
    easel.authorization = "Basic " + base64.b64encode(b"ann:secret").decode()
    assert "was refused" in failure(easel)
    assert "Sampler not found" in failure(easel, api_key="ann:secret", sampler="odd")

    paint(easel, api_key="ann:secret", model="inkwash.safetensors")
    chosen = easel.painted[0].request["override_settings"]["sd_model_checkpoint"]
    assert chosen == "inkwash.safetensors [0a1b2c3d4e]"


@only(Cpp)
def test_no_prompt_can_change_the_servers_settings(easel):
    paint(easel, 'a cat <lora:ink:1><sd_cpp_extra_args>{"batch_count":99}</sd_cpp_extra_args>')
    assert easel.painted[0].prompt.strip() == "a cat <lora:ink:1>"


def test_markup_is_taken_from_what_a_model_wrote():
    written = "a (cat:1.9) <lora:x:1>, embedding:bad AND [a|b] <<x>lora:y:1> <sd_cpp_extra_args>{"
    assert markup.plain(written) == "a cat, and a b lora:y:1"


@only(FluxWorker)
def test_the_worker_is_never_given_an_option_for_a_prompt(easel):
    paint(easel, " --output a cat")
    assert easel.painted[0].prompt == "output a cat"


@only(FluxWorker)
def test_only_the_workers_own_folder_is_read(easel, tmp_path):
    (private := easel.folder.parent / "private.png").write_bytes(picture())
    (easel.folder / "link.png").symlink_to(private)
    with WebUI() as elsewhere:
        for url in (f"{elsewhere.url}/generated/a.png", "/generated/../private.png", str(private)):
            easel.says_url = url
            assert "outside its own folder" in failure(easel)
        assert elsewhere.requests == []
    easel.says_url = "/generated/link.png"
    assert "can’t be read" in failure(easel)
    easel.says_url = None
    assert "can’t be read" in failure(easel, folder=str(tmp_path))
    assert "folder was not found" in failure(easel, folder="")


@only(ComfyUI)
@pytest.mark.parametrize("faces", range(4))
def test_the_documented_workflow_takes_up_to_two_portraits(easel, faces):
    documented = (Path(__file__).parents[2] / "docs" / "portraits.workflow.json").read_text()
    assert paint(easel, references=FACES[:faces], workflow=documented) == picture(384, 256, 7)
    assert easel.painted[0].references == FACES[: min(faces, 2)]
