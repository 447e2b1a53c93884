import asyncio

from storyteller.engines import Message, Request, engine_for


def _shape(required, **fields):
    closed = {"required": required, "additionalProperties": False}
    return {"type": "object", "properties": fields} | closed


_PAIR = _shape(["z", "y"], z={"const": 2}, y={"type": "string", "maxLength": 1})
UNSORTED = _shape(
    ["then", "after"],
    then={"const": 1},
    after={"type": "array", "items": _PAIR, "minItems": 1, "maxItems": 1},
    also={"const": 3},
)


def asking(text="I open the door.", max_tokens=200, **more):
    return Request([Message("system", "Narrate."), Message("user", text)], max_tokens, **more)


def drain(generator, into=None):
    """Everything that an async generator yields. `into` keeps what came before a failure."""
    items = [] if into is None else into

    async def run():
        async for item in generator:
            items.append(item)

    asyncio.run(run())
    return items


def narrate(choice, request=None):
    *pieces, finish = drain(engine_for(choice).chat(request or asking()))
    return "".join(pieces), finish


def cosine(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))
