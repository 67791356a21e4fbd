"""A way round FastAPI's routing, which takes as long as a quick decision does."""

from collections.abc import Callable
from contextlib import suppress

from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

SMALL = 32_000  # bytes


class Shortcut:
    """Offers each small POST to `path` to `answer`. The app gets those that it declines or fails
    at, so every mistake is worded in one place."""

    def __init__(self, app: ASGIApp, path: str, answer: Callable[[bytes], Response | None]) -> None:
        self._app, self._path, self._answer = app, path, answer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (scope.get("method"), scope.get("path")) != ("POST", self._path):
            return await self._app(scope, receive, send)
        length = dict(scope["headers"]).get(b"content-length", b"")
        if not (length.isdigit() and int(length) < SMALL):
            return await self._app(scope, receive, send)
        taken = [await receive()]
        while taken[-1].get("more_body"):
            taken.append(await receive())
        response = None
        with suppress(Exception):
            response = self._answer(b"".join(message["body"] for message in taken))

        async def again() -> Message:
            return taken.pop(0) if taken else await receive()

        await (response or self._app)(scope, again, send)
