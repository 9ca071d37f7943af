"""The review screen and its votes. Votes bypass Streamlit, whose reruns lose and double them."""

import sqlite3
from pathlib import Path

from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Route

from calibration.errors import InputError, database_trouble
from calibration.messages.html import STYLE
from calibration.review.vote_exchange import Message, exchange, reply
from calibration.store.people import Person, installation_id
from calibration.web.server import address, database_threads
from calibration.web.server.access import NO_STORE, is_same_origin, reviewer_among
from calibration.web.server.refusal_page import notice

_STATIC = Path(__file__).with_name("static")
_ASSETS = {file.name: file.read_text(encoding="utf-8") for file in _STATIC.iterdir()} | {"display.css": STYLE}
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}
_LARGEST_MESSAGE = 2_000_000


def review_routes() -> list[BaseRoute]:
    base = address.prefix()
    return [
        Route(base + "/review/assets/{name}", asset),
        Route(base + "/review/{study:int}/{person:int}/", screen),
        Route(base + "/review/{study:int}/{person:int}/sync", sync, methods=["POST"]),
    ]


async def asset(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _ASSETS or Path(name).suffix not in _MEDIA_TYPES:
        return Response(status_code=404)
    return Response(_ASSETS[name], media_type=_MEDIA_TYPES[Path(name).suffix], headers={"Cache-Control": "no-cache"})


async def _reviewer(request: Request) -> Person | None:
    study_id = request.path_params["study"]
    person_id = request.path_params["person"]
    if study_id >= 2**63:
        return None
    return await database_threads.reader.run(lambda db: reviewer_among(db, request.cookies, study_id, person_id))


async def screen(request: Request) -> Response:
    if await _reviewer(request) is None:
        return notice("Open your invite link to review", "If it no longer works, ask your lead for a new one.")
    installation = await database_threads.reader.run(installation_id)
    return HTMLResponse(_ASSETS["review.html"].replace("INSTALLATION", installation), headers=NO_STORE)


def _refusal(status: int, text: str) -> Response:
    return JSONResponse({"error": text}, status, NO_STORE)


async def sync(request: Request) -> Response:
    if not is_same_origin(request):
        return _refusal(403, "This request did not come from the review screen.")
    if (person := await _reviewer(request)) is None:
        return _refusal(403, "Your link has been revoked or replaced, or is switched off. Ask your lead.")
    try:
        body = bytearray()
        async for part in request.stream():
            body += part
            if len(body) > _LARGEST_MESSAGE:
                return _refusal(413, "The request is too large.")
        message = Message.model_validate_json(body)
        result = await database_threads.writer.run(
            lambda db: exchange(db, request.path_params["study"], person.name, message)
        )
    except (ValidationError, ClientDisconnect):
        return _refusal(400, "The request could not be read.")
    except InputError as error:
        return _refusal(409, str(error))
    except sqlite3.Error as error:
        return _refusal(503, database_trouble(error).partition(". ")[0].rstrip(".") + ".")
    fields = await run_in_threadpool(reply, result, message)
    return JSONResponse(fields | {"name": person.name, "lead": person.is_lead}, headers=NO_STORE)
