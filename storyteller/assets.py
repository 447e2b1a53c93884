"""Static files, served from memory with no collectstatic step."""

import gzip
import hashlib
import mimetypes
import re
from functools import cached_property, lru_cache
from pathlib import Path

from django.contrib.auth.decorators import login_not_required
from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

# Python's own table, since Windows' registry often has the wrong type for scripts.
TYPES = mimetypes.MimeTypes().types_map[True]
JOINED = re.compile(r"(.*/)([^/]+)(\.css|\.js)")
FOR_GOOD = "max-age=31536000, immutable"


class Asset:
    def __init__(self, paths: list[Path]) -> None:
        self.content = b"".join(path.read_bytes() for path in paths)
        self.version = hashlib.sha256(self.content).hexdigest()[:12]
        self.type = TYPES.get(paths[0].suffix, "application/octet-stream")
        self.is_text = self.type.startswith(("text/", "image/svg"))

    @cached_property
    def compressed(self) -> bytes:
        return gzip.compress(self.content, 6)


class VersionedStorage(StaticFilesStorage):
    """Puts a file's version in its address, so that a browser can keep it for good."""

    def url(self, name: str | None) -> str:
        asset = find(name or "")
        return super().url(name) + (f"?v={asset.version}" if asset else "")


@login_not_required
@require_safe
def serve(request: HttpRequest, name: str) -> HttpResponse:
    asset = find(name)
    if asset is None:
        raise Http404
    if request.GET.get("v") == asset.version:
        caching = FOR_GOOD
    else:
        # Style sheets and scripts name other files without a version.
        caching = "no-cache" if asset.is_text else "max-age=86400"
    etag = f'W/"{asset.version}"'
    headers = {"Cache-Control": caching, "ETag": etag, "Vary": "Accept-Encoding"}
    if request.headers.get("If-None-Match") == etag:
        return HttpResponse(status=304, headers=headers)
    headers["Content-Type"] = asset.type + ("; charset=utf-8" if asset.is_text else "")
    if asset.is_text and "gzip" in request.headers.get("Accept-Encoding", ""):
        return HttpResponse(asset.compressed, headers=headers | {"Content-Encoding": "gzip"})
    return HttpResponse(asset.content, headers=headers)


def find(name: str) -> Asset | None:
    """`css/a~b.css` is `css/a.css` and then `css/b.css`, in one request."""
    names = [name]
    if joined := JOINED.fullmatch(name):
        folder, stems, suffix = joined.groups()
        names = [folder + stem + suffix for stem in stems.split("~")]
    paths = [_paths()[each] for each in names if each in _paths()]
    if len(set(paths)) < len(names):
        return None
    return _read(tuple((path, path.stat().st_mtime_ns) for path in paths))


@lru_cache(maxsize=1)
def _paths() -> dict[str, Path]:
    """Only listed files are served, so a request's path never reaches the file system."""
    paths: dict[str, Path] = {}
    for finder in finders.get_finders():
        for name, storage in finder.list([]):
            paths.setdefault(Path(name).as_posix(), Path(storage.path(name)))
    return paths


@lru_cache(maxsize=256)
def _read(versions: tuple[tuple[Path, int], ...]) -> Asset:
    return Asset([path for path, _modified in versions])
