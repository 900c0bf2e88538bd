"""The workbench in a browser: a server for this computer alone, and for whoever has its address."""

import json
import os
import re
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import Protocol

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from graphtree.errors import GraphtreeError
from graphtree.workbench.bundle import browser_files
from graphtree.workbench.counted_tree import Json
from graphtree.workbench.phrases import Words

_LOOPBACK = "127.0.0.1"
# With any port, as SSH may forward another to this one.
_LOOPBACK_NAMES = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
# The largest true message is a grouping of every category of a column, at a few bytes each.
_MOST_BYTES = 2**24
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; font-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Handler(Protocol):
    """What answers a page: a `Workbench`, or the command's session around one."""

    on_done: Callable[[], None] | None

    @property
    def words(self) -> Words: ...
    def handle(self, message: Json) -> Json: ...
    def status(self) -> Json: ...
    def cancel(self) -> None: ...


def listening(port: int) -> socket.socket:
    """A socket on this computer's own address. Port 0 is any free one."""
    if not isinstance(port, Integral) or not 0 <= port < 2**16:
        raise GraphtreeError(f"A port is a whole number from 0 to 65535, not {port!r:.60}.")
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise GraphtreeError(
            f"Cannot listen on port {port}: {cause}. Give another, or none for any free one."
        ) from error
    # Its connections inherit this. Without it, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def application(workbench: Handler, token: str) -> Starlette:
    files = browser_files()

    def is_allowed(request: Request) -> bool:
        """Host stops a foreign name that resolves to this computer, and Origin a foreign page."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        is_ours = origin == f"http://{host}" or (origin is None and request.method != "POST")
        given = request.path_params["path"].partition("/")[0]
        has_token = secrets.compare_digest(given.encode(errors="replace"), token.encode())
        return bool(_LOOPBACK_NAMES.fullmatch(host)) and is_ours and has_token

    async def respond(request: Request) -> Response:
        if not is_allowed(request):
            return PlainTextResponse(workbench.words.say("forbidden"), 403, _HEADERS)
        _, slash, name = request.path_params["path"].partition("/")
        if not slash:
            return RedirectResponse(f"/{token}/", headers=_HEADERS)
        if request.method != "POST" and name in files:
            return Response(files[name][0], 200, _HEADERS, files[name][1])
        if name == "status":
            reply = workbench.status()
        elif name == "message" and request.method == "POST":
            # A page always states the length, which the server then holds it to.
            if "transfer-encoding" in request.headers or int(request.headers.get("content-length", 0)) > _MOST_BYTES:
                return Response(None, 413, _HEADERS)
            try:
                message = dict(await request.json())
            except (ValueError, TypeError):
                return Response(None, 400, _HEADERS)
            reply = await run_in_threadpool(workbench.handle, message)
        else:
            return Response(None, 404, _HEADERS)
        return Response(json.dumps(reply, separators=(",", ":")), 200, _HEADERS, "application/json")

    return Starlette(routes=[Route("/{path:path}", respond, methods=["GET", "POST"])])


def serve(workbench: Handler, listener: socket.socket, browser: bool, announce: Callable[[str], None]) -> None:
    """Answer pages until one's Done button, or Ctrl-C, is pressed."""
    token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
    config = uvicorn.Config(
        application(workbench, token),
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
    )
    server = uvicorn.Server(config)
    done = threading.Event()
    workbench.on_done = done.set
    # On a thread of its own, as a notebook's already runs an event loop, and so that this one hears Ctrl-C.
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    address = f"http://{_LOOPBACK}:{port}/{token}/"
    try:
        with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory(prefix="graphtree-") as folder:
            announce(address)
            if browser:
                _open_browser(address, Path(folder, "open.html"))
            while thread.is_alive() and not done.wait(0.2):
                pass
    finally:
        workbench.cancel()
        server.should_exit = True
        thread.join()


def _open_browser(address: str, page: Path) -> None:
    """Open the address by way of a page in a private folder, as any user can read a browser's command line."""
    page.write_text(f'<meta http-equiv="refresh" content="0;url={address}"><a href="{address}">graphtree</a>', "utf-8")
    # It returns only when some browsers are closed.
    threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
