"""Serving the lab, to this computer only."""

import os
import socket
import threading
import warnings
import webbrowser
from collections.abc import Callable

from affray.experiments.lab.menu import Menu
from affray.rules.errors import AffrayError, needs_extra

HOST = "127.0.0.1"
serving: list[Menu] = []  # Solara finds its page by a module's name, so this cannot be an argument


def serve(menu: Menu, port: int, browser: bool, announce: Callable[[str], object]) -> None:
    """Until it is interrupted."""
    serving.append(menu)
    # Solara reads these as it is imported. Left alone, it would report its use to its makers.
    os.environ.update(
        SOLARA_APP=f"{__package__}.app",
        SOLARA_MODE="production",
        SOLARA_TELEMETRY_MIXPANEL_ENABLE="false",
        SOLARA_ASSETS_PROXY="true",
        SOLARA_THEME_SHOW_BANNER="false",
    )
    # Solara has advice for Mesa's authors, and for sites without HTTPS. Neither is for our user.
    warnings.filterwarnings("ignore", category=UserWarning, module="solara")
    with needs_extra("lab"):
        import mesa.visualization  # noqa: F401  (the page needs it, and is imported too late to say)
        import uvicorn
        from solara.server.starlette import app
        from starlette.middleware.trustedhost import TrustedHostMiddleware
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise AffrayError(f"Port {port}: {cause}. Choose another with --port.") from None
    with listener:
        url = f"http://{HOST}:{listener.getsockname()[1]}"
        announce(url)
        if browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        # Another site's name can be made to point here. Its pages then ask for it by that name.
        local = TrustedHostMiddleware(app, allowed_hosts=[HOST, "localhost"])
        uvicorn.Server(uvicorn.Config(local, log_level="warning")).run([listener])
