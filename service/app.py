"""The service, put together."""

from collections.abc import Collection
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline

from affray.service import deciding, jobs, workshop
from affray.service.catalogue import Catalogue
from affray.service.fights import routes as fights
from affray.service.fights.store import Store
from affray.service.guard import Guard
from affray.service.lab.opening import Opening
from affray.service.lab.routes import add_page


def create_app(
    catalogue: Catalogue, token: str, origins: Collection[str] = (), opening: Opening | None = None
) -> FastAPI:
    """`origins` are the other sites whose pages may call it. The lab shows `opening` first."""
    app = FastAPIOffline(
        title="Affray",
        version=version("affray"),
        description="Press **Authorize** and give the token, to try a request.",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
    )
    deciding.add_routes(app, catalogue)
    app.include_router(jobs.routes(catalogue))
    app.include_router(fights.routes(store := Store(catalogue)))
    app.include_router(workshop.routes(catalogue))
    add_page(
        app, store, opening or Opening(catalogue.own[0] if catalogue.own else Opening.scenario)
    )
    app.add_middleware(Guard, token=token, origins=origins)
    if origins:  # outside the guard, because a browser asks leave without the token
        app.add_middleware(
            CORSMiddleware, allow_origins=list(origins), allow_methods=["*"], allow_headers=["*"]
        )
    _describe_token(app)
    return app


def _describe_token(app: FastAPI) -> None:
    describe = app.openapi

    def with_token() -> dict[str, Any]:
        schema = describe()
        scheme = {"token": {"type": "http", "scheme": "bearer"}}
        schema.setdefault("components", {})["securitySchemes"] = scheme
        return schema | {"security": [{"token": []}]}

    app.openapi = with_token  # type: ignore[method-assign]
