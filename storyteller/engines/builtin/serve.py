"""The child process: llama.cpp's server, locked down and tuned for one story at a time."""

import sys
from typing import Any

lazy import xllamacpp

from storyteller.engines.builtin.process import obey

_running: list[Any] = []  # A server stops when it is collected.


def serve(
    path: str, projector: str, context: int, embedding: bool, key: str, threads: int, cache_mib: int
) -> str:
    params = xllamacpp.CommonParams()
    params.model.path = path
    params.mmproj.path = projector
    params.model_alias = {"built-in"}

    # By default it has no key, serves a web page, and lets any site in the browser call it.
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [key]
    params.cors_origins = "http://127.0.0.1:1"
    params.cors_credentials = False
    params.ui = False
    params.endpoint_slots = False
    params.offline = True

    params.n_ctx = context
    params.n_parallel = 1
    params.n_threads_http = 4
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    params.cache_ram_mib = cache_mib  # Keeps other stories' prompts, for when their turn comes.
    if embedding:
        params.embedding = True
        params.n_batch = params.n_ubatch = context  # A text must fit in one batch.
    else:
        # Stop waits for the batch in hand. Some models must read a picture in one batch.
        params.n_batch = params.n_ubatch = 512 if projector else 128
        params.swa_full = True  # Lets a sliding-window model rewind, as Undo and Retry need.
        params.ctx_shift = False
        if sys.platform != "darwin":
            # On a CPU it is a little quicker at a long read, and far slower at a move or a word.
            params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        params.n_cache_reuse = 0  # Shifted cache entries are not what the model would compute.
        params.prefill_assistant = False  # A prompt that ends on a narration asks for a new one.

    _running.append(xllamacpp.Server(params))
    return str(_running[0].listening_address)


if __name__ == "__main__":
    obey(serve)
