"""`POST /decide`, and the names that a request may use."""

from typing import Annotated, Any

from fastapi import FastAPI, Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from affray.experiments.decide import Choices, side_to_ask
from affray.policies.names import DEFAULT
from affray.service.catalogue import Catalogue
from affray.service.commanders import Commanders
from affray.service.routing import (
    Body,
    PolicyName,
    Seed,
    SideName,
    SnapshotGiven,
    new_router,
    read_body,
)
from affray.service.shortcut import Shortcut

_EXAMPLE: dict[str, Any] = {
    "snapshot": {"scenario": "skirmish", "round": 2, "combatants": {"party_0": {"health": 3}}},
    "side": "foes",
    "policy": "champion",
    "seed": 1,
}


class Question(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    snapshot: SnapshotGiven
    side: SideName | None = Field(None, description="By default, whose turn it is, or the second.")
    policy: PolicyName = DEFAULT
    seed: Seed = None
    why: bool = Field(False, description="Add `options`. It plays fights out, so it is slower.")


class Choice(BaseModel):
    action: str = Field(description="Such as `attack:0` or `move:1,-2`.")
    target: str | None = Field(description="The agent that it is aimed at.")
    to: tuple[int, int] | None = Field(description="The cell that it moves to: column, row.")
    words: str


class Option(Choice):
    chance: float = Field(description="That the policy takes it.")
    value: float | None = Field(description="The side's mean reward after it. Null in a big fight.")
    timeouts: float | None = Field(description="The share of those fights that timed out.")


class Answer(BaseModel):
    side: str
    policy: str
    seed: int
    round: int
    actions: dict[str, Choice] = Field(description="By agent, for each who must decide now.")
    options: Annotated[dict[str, list[Option]], Field(description="Only with `why`.")] = {}


class Names(BaseModel):
    scenarios: list[str]
    policies: list[str] = Field(description="A scenario's own plans work too.")


def _answer(choices: Choices) -> Response:
    return Response(to_json(choices.as_dict()), media_type="application/json")


def add_routes(app: FastAPI, catalogue: Catalogue) -> None:
    router, commanders = new_router("decide"), Commanders(catalogue)

    def decide_at_once(body: bytes) -> Response | None:
        """Most answers are quick, and threads would only take turns at the GIL to give them."""
        asked = Question.model_validate(read_body(body))
        if asked.side is None or asked.why:
            return None
        snapshot = catalogue.snapshot(asked.snapshot)
        choices = commanders.decide_at_once(snapshot, asked.side, asked.policy, asked.seed)
        return _answer(choices) if choices else None

    @router.post("/decide", response_model=Answer)
    def decide(asked: Question) -> Response:
        """What a side does now, as `affray decide --json` says it."""
        snapshot = catalogue.snapshot(asked.snapshot)
        side = side_to_ask(snapshot) if asked.side is None else asked.side
        return _answer(commanders.decide(snapshot, side, asked.policy, asked.seed, asked.why))

    @router.get("/catalogue")
    async def list_names() -> Names:
        """What is bundled, and what the command line named."""
        return Names(scenarios=catalogue.scenario_names(), policies=catalogue.policy_names())

    app.include_router(router)
    app.add_middleware(Shortcut, path="/decide", answer=decide_at_once)
