import argparse
import contextlib
import threading

from tests.standin import Reply, StandIn

parser = argparse.ArgumentParser(description="Serve the stand-in model on loopback.")
parser.add_argument("--port", type=int, default=0)
parser.add_argument("--drip", type=float, default=0, help="seconds between words")
options = parser.parse_args()

with StandIn(port=options.port) as server, contextlib.suppress(KeyboardInterrupt):
    narrate = server.respond
    server.respond = lambda body: Reply(narrate(body), drip=options.drip)
    print(server.url, flush=True)
    threading.Event().wait()
