"""ComfyUI workflows: reading one, and filling in its placeholders."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from django.utils.translation import gettext as _

from storyteller.engines.painters.protocol import MOST_REFERENCES
from storyteller.engines.protocol import EngineError

Graph = dict[str, dict[str, Any]]

LONGEST = 500_000  # Characters.
MOST_NODES = 500
REFERENCES = tuple(f"reference_{number + 1}" for number in range(MOST_REFERENCES))
NAMES = (
    *("prompt", "negative_prompt", "seed", "width", "height", "model"),
    *("steps", "scale", "sampler", "scheduler", "denoise", *REFERENCES),
)
_PLACEHOLDER = re.compile(r"%(\w+)%")
_SEEDS = ("seed", "noise_seed")


def _node(class_type: str, **inputs: Any) -> dict[str, Any]:
    return {"class_type": class_type, "inputs": inputs}


DEFAULT: Graph = {
    "1": _node("CheckpointLoaderSimple", ckpt_name="%model%"),
    "2": _node("CLIPTextEncode", clip=["1", 1], text="%prompt%"),
    "3": _node("CLIPTextEncode", clip=["1", 1], text="%negative_prompt%"),
    "4": _node("EmptyLatentImage", width="%width%", height="%height%", batch_size=1),
    "5": _node(
        "KSampler",
        model=["1", 0],
        positive=["2", 0],
        negative=["3", 0],
        latent_image=["4", 0],
        seed="%seed%",
        steps="%steps%",
        cfg="%scale%",
        sampler_name="%sampler%",
        scheduler="%scheduler%",
        denoise="%denoise%",
    ),
    "6": _node("VAEDecode", samples=["5", 0], vae=["1", 2]),
    # A preview is a temporary file, so a story's pictures don't pile up on the server.
    "7": _node("PreviewImage", images=["6", 0]),
}


def read(text: str) -> Graph:
    """The player's workflow, or ours if there is none; or raise EngineError."""
    if not text.strip():
        return DEFAULT
    if len(text) > LONGEST:
        raise EngineError(
            _("A workflow can be up to %(most)s characters.") % {"most": f"{LONGEST:,}"}
        )
    try:
        graph = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise EngineError(
            _(
                "The workflow is not JSON (%(error)s). A placeholder needs quotes round it, even "
                "for a number: %(example)s."
            )
            % {"error": error, "example": '"%seed%"'}
        ) from None
    if isinstance(graph, dict) and isinstance(graph.get("nodes"), list):
        raise EngineError(
            _(
                "This workflow was saved for ComfyUI’s editor. Open it there, choose Export (API) "
                "from the Workflow or File menu, and use that file."
            )
        )
    if not (isinstance(graph, dict) and graph and all(map(_is_node, graph.values()))):
        raise EngineError(
            _(
                "This is not a ComfyUI workflow. Make one with Export (API), with none of its "
                "nodes missing."
            )
        )
    if len(graph) > MOST_NODES:
        raise EngineError(_("A workflow can have up to %(most)s nodes.") % {"most": MOST_NODES})
    _check_placeholders(graph)
    return graph


def placeholders(graph: Graph) -> set[str]:
    return {name for _name, text in _texts(graph) for name in _PLACEHOLDER.findall(text)} & {*NAMES}


def reference_slots(graph: Graph) -> list[str]:
    return sorted(placeholders(graph).intersection(REFERENCES))


def fill(graph: Graph, values: Mapping[str, Any]) -> Graph:
    """In the parsed workflow and in one pass, so whatever a prompt holds stays its text."""
    has_seed = "seed" in placeholders(graph)

    def filled(name: str, value: Any) -> Any:
        # With one seed for ever, painting again would give the same picture.
        if name in _SEEDS and isinstance(value, int) and not has_seed:
            return values["seed"]
        if not isinstance(value, str):
            return value
        if whole := _PLACEHOLDER.fullmatch(value):
            return values.get(whole[1], value)
        return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), value)

    return {
        key: node | {"inputs": {name: filled(name, v) for name, v in node["inputs"].items()}}
        for key, node in graph.items()
    }


def without(graph: Graph, slots: list[str], classes: Mapping[str, Any]) -> Graph:
    """Leave out the nodes that load these references, as Bypass does in ComfyUI's editor.

    A node that loses an input which it needs goes too, and what it gave comes from its own input
    of that type: an adapter hands on its model. `classes` is what the server says of each node.
    """
    graph = {key: node | {"inputs": dict(node["inputs"])} for key, node in graph.items()}
    going = [key for key, node in graph.items() if placeholders({key: node}) & {*slots}]
    while going:
        if (gone := graph.pop(key := going.pop(), None)) is None:
            continue
        for other, node in graph.items():
            for name, link in list(node["inputs"].items()):
                if not (isinstance(link, list) and link[0] == key):
                    continue
                if instead := _handed_on(gone, link[1], classes[gone["class_type"]]):
                    node["inputs"][name] = instead
                else:
                    del node["inputs"][name]
                    if name in classes[node["class_type"]]["input"].get("required", {}):
                        going.append(other)
    return graph


def _handed_on(node: dict[str, Any], output: int, described: Any) -> list[Any] | None:
    takes = described["input"].get("required", {}) | described["input"].get("optional", {})
    for name, (kind, *_options) in takes.items():
        link = node["inputs"].get(name)
        if kind == described["output"][output] and isinstance(link, list):
            return link
    return None


def _is_node(node: Any) -> bool:
    match node:
        case {"class_type": str(), "inputs": dict()}:
            return True
    return False


def _texts(graph: Graph) -> Iterator[tuple[str, str]]:
    for node in graph.values():
        yield from ((name, v) for name, v in node["inputs"].items() if isinstance(v, str))


def _check_placeholders(graph: Graph) -> None:
    if "prompt" not in placeholders(graph):
        raise EngineError(
            _("Put %(example)s in the workflow, where the picture’s prompt should go.")
            % {"example": "%prompt%"}
        )
    for name, text in _texts(graph):
        whole = _PLACEHOLDER.fullmatch(text)
        # ComfyUI has placeholders of its own for file names.
        if whole and whole[1] not in NAMES and name != "filename_prefix":
            known = ", ".join(f"%{each}%" for each in NAMES)
            raise EngineError(
                _("Storyteller has nothing to put for %(placeholder)s. It knows %(known)s.")
                % {"placeholder": text[:60], "known": known}
            )
