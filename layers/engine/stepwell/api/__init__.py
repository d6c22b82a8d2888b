"""The HTTP API: one ASGI application, for Lambda and for `stepwell serve`."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fastapi import FastAPI

    from stepwell.app import Engine
    from stepwell.features.access.keyring import Keyring


def create_app(engine: Engine, keyring: Keyring | None) -> FastAPI:
    # Imported late, so that the Lambda function for callbacks does not load every route.
    from stepwell.api import app

    return app.create_app(engine, keyring)
