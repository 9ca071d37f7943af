"""Signing in, the review screen and its votes. Votes bypass Streamlit, whose reruns lose and double them."""

import sqlite3
from pathlib import Path

from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from calibration.display import STYLE
from calibration.errors import InputError, database_trouble
from calibration.review.queue import Message, exchange, reply
from calibration.store.people import Person, installation_id, sign_in
from calibration.web import address, desk
from calibration.web.access import cookie_name, is_same_origin, reviewer_among
from calibration.web.notices import notice

_STATIC = Path(__file__).with_name("static")
_ASSETS = {file.name: file.read_text(encoding="utf-8") for file in _STATIC.iterdir()} | {"display.css": STYLE}
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}
_NO_STORE = {"Cache-Control": "no-store"}
_COOKIE_SECONDS = 180 * 24 * 3600
_LARGEST_MESSAGE = 2_000_000
_NOT_VALID = (
    "It has been revoked or replaced, or was not copied whole. Ask a lead for a new one. "
    "If you run the server, `calibration link` prints one."
)


def routes() -> list[BaseRoute]:
    base = address.prefix()
    return [
        Route(base + "/join/{token}", join),
        Route(base + "/review/assets/{name}", asset),
        Route(base + "/review/{study:int}/{person:int}/", screen),
        Route(base + "/review/{study:int}/{person:int}/sync", sync, methods=["POST"]),
    ]


async def join(request: Request) -> Response:
    try:
        signed = await desk.writer.run(lambda db: sign_in(db, request.path_params["token"]))
    except sqlite3.Error as error:
        return notice("You could not be signed in", database_trouble(error))
    if signed is None:
        return notice("This link does not work", _NOT_VALID)
    person, token = signed
    # A reviewer's cookie is for their screen alone, so one browser can hold a lead and several reviewers.
    home = f"{address.prefix()}/" if person.study_id is None else address.review_path(person.study_id, person.id)
    response = RedirectResponse(home, 303, _NO_STORE)
    name = await desk.reader.run(lambda db: cookie_name(db, lead=person.is_lead))
    secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"), address.origin()[:5])
    response.set_cookie(name, token, _COOKIE_SECONDS, path=home, secure=secure, httponly=True, samesite="lax")
    return response


async def asset(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _ASSETS or Path(name).suffix not in _MEDIA_TYPES:
        return Response(status_code=404)
    return Response(_ASSETS[name], media_type=_MEDIA_TYPES[Path(name).suffix], headers={"Cache-Control": "no-cache"})


async def _reviewer(request: Request) -> Person | None:
    study_id, person_id = request.path_params["study"], request.path_params["person"]
    if study_id >= 2**63:
        return None
    return await desk.reader.run(lambda db: reviewer_among(db, request.cookies, study_id, person_id))


async def screen(request: Request) -> Response:
    if await _reviewer(request) is None:
        return notice("Open your invite link to review", "If it no longer works, ask your lead for a new one.")
    installation = await desk.reader.run(installation_id)
    return HTMLResponse(_ASSETS["review.html"].replace("INSTALLATION", installation), headers=_NO_STORE)


def _refusal(status: int, text: str) -> Response:
    return JSONResponse({"error": text}, status, _NO_STORE)


async def sync(request: Request) -> Response:
    if not is_same_origin(request):
        return _refusal(403, "This request did not come from the review screen.")
    if (person := await _reviewer(request)) is None:
        return _refusal(403, "Your link has been revoked or replaced. Ask your lead for a new one.")
    try:
        body = bytearray()
        async for part in request.stream():
            body += part
            if len(body) > _LARGEST_MESSAGE:
                return _refusal(413, "The request is too large.")
        message = Message.model_validate_json(body)
        result = await desk.writer.run(lambda db: exchange(db, request.path_params["study"], person.name, message))
    except (ValidationError, ClientDisconnect):
        return _refusal(400, "The request could not be read.")
    except InputError as error:
        return _refusal(409, str(error))
    except sqlite3.Error as error:
        return _refusal(503, database_trouble(error).partition(". ")[0].rstrip(".") + ".")
    fields = await run_in_threadpool(reply, result, message)
    return JSONResponse(fields | {"name": person.name, "lead": person.is_lead}, headers=_NO_STORE)
