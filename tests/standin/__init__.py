"""A stand-in model server on loopback, which speaks Ollama's API and OpenAI's over real HTTP.

with StandIn() as server:
    engine = engine_for(Choice(Kind.OLLAMA, server.model, server.url))
    server.say("The door creaks.")
    held = server.say("One two three.", hold=threading.Event(), after=1)
    server.say("It was a dark", end="cut")
"""

from tests.standin.script import Model, Reply, count_tokens, embedding, minimal
from tests.standin.server import StandIn

__all__ = ["Model", "Reply", "StandIn", "count_tokens", "embedding", "minimal"]
