"""What every route shares: how its body is read, and how a mistake is answered."""

import json
import logging
from collections.abc import AsyncGenerator, Callable, Coroutine, Mapping
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, Field, field_validator
from starlette.exceptions import HTTPException as StarletteError

from affray.rules.errors import AffrayError
from affray.scenarios.snapshot import explain_json, read_json
from affray.service.limits import MAX_BODY

PolicyName = Annotated[
    str,
    Field(
        max_length=300,
        description="A built-in name, a plan of the scenario, or one that `--policy` named. It may"
        " end in a difficulty, as in `champion@80%`.",
    ),
]
ScenarioGiven = Annotated[
    str | dict[str, Any],
    Field(description="A name from `GET /catalogue`, or the keys of a scenario file."),
]
SnapshotGiven = Annotated[dict[str, Any], Field(description="The keys of a snapshot file.")]
Seed = Annotated[int | None, Field(description="From 0. Without it, a new one is drawn.")]
SideName = Annotated[str, Field(max_length=200)]


class Body(BaseModel):
    """A request's JSON. No key is ever ignored."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _whole(cls, value: Any) -> Any:
        """A language with one kind of number may write 1 as 1.0."""
        return int(value) if isinstance(value, float) and value.is_integer() else value


class Refusal(BaseModel):
    detail: str = Field(description="What is wrong, as the command line would say it.")


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps({"detail": message}), status, headers, "application/json")


class _Request(Request):
    def __init__(self, request: Request, limit: int) -> None:
        # curl and fetch call a body a form or plain text, unless they are told that it is JSON.
        scope, self._limit = request.scope, limit
        scope["headers"] = [pair for pair in scope["headers"] if pair[0] != b"content-type"]
        super().__init__(scope, request.receive)

    async def stream(self) -> AsyncGenerator[bytes]:
        """Starlette's own limit would not say what the limit is."""
        size, promised = 0, float(self.headers.get("content-length", 0))
        async for chunk in super().stream():
            if max(size := size + len(chunk), promised) > self._limit:
                raise HTTPException(413, f"the request: the most is {self._limit // 10**6} MB.")
            yield chunk

    async def json(self) -> Any:
        return read_body(await self.body())


def read_body(body: bytes) -> Any:
    try:
        data = read_json(text := body.decode().removeprefix("\ufeff"))
        if "\\u" in text:  # half of a surrogate pair is no text
            json.dumps(data, ensure_ascii=False).encode()
    except UnicodeError, RecursionError:
        raise HTTPException(400, "the request: this is not JSON in UTF-8.") from None
    except ValueError as error:
        raise HTTPException(400, f"the request: {error}") from None
    return data


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def answer(request: Request) -> Response:
            try:
                return await handle(_Request(request, self.max_body_size or MAX_BODY))
            except AffrayError as error:
                return refusal(422, str(error))
            except RequestValidationError as error:
                return refusal(422, _explain(error))
            except StarletteError:
                raise
            except Exception as error:  # most likely in a policy of the user's own
                logging.getLogger("uvicorn.error").exception("%s failed", self.name)
                return refusal(500, f"{type(error).__name__}: {error}")

        return answer


def _explain(error: RequestValidationError) -> str:
    first = error.errors()[0]
    if first["type"] == "extra_forbidden":
        return f"the request: unknown key {first['loc'][-1]!r:.60}."
    if first["loc"] == ("body",) and first["type"] != "value_error":
        return 'the request: its body must be JSON, as in { "key": value }.'
    inner: Any = RequestValidationError([first | {"loc": first["loc"][1:]}])
    return f"the request: {explain_json(inner, error.body)}"


def new_router(tag: str, **options: Any) -> APIRouter:
    """Its bodies are JSON, and an `AffrayError` in its routes is a 422 with that message."""
    return APIRouter(
        tags=[tag],
        route_class=_Route,
        strict_content_type=False,
        responses={"4XX": {"model": Refusal, "description": "A mistake, or a refusal"}},
        **options,
    )
