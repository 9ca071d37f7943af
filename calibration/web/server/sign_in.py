"""Turns a person's link into their cookie."""

import sqlite3

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from calibration.store.people import is_suspended, sign_in
from calibration.support.errors import database_trouble
from calibration.web.server import address, database_threads
from calibration.web.server.access import NO_STORE, cookie_name
from calibration.web.server.refusal_page import notice

_COOKIE_SECONDS = 180 * 24 * 3600
_NOT_VALID = (
    "It has been revoked or replaced, or was not copied whole. Ask a lead for a new one. "
    "If you run the server, `calibration link` prints one."
)
_SUSPENDED = "The server was restored from a backup. Your link will work again once a lead has confirmed the team."


def sign_in_route() -> Route:
    return Route(address.prefix() + "/join/{token}", join)


async def join(request: Request) -> Response:
    try:
        signed = await database_threads.writer.run(lambda db: sign_in(db, request.path_params["token"]))
    except sqlite3.Error as error:
        return notice("You could not be signed in", database_trouble(error))
    if signed is None:
        if await database_threads.reader.run(lambda db: is_suspended(db, request.path_params["token"])):
            return notice("This link is switched off for now", _SUSPENDED)
        return notice("This link does not work", _NOT_VALID)
    person, token = signed
    # A reviewer's cookie is for their screen alone, so one browser can hold a lead and several reviewers.
    home = f"{address.prefix()}/" if person.study_id is None else address.review_path(person.study_id, person.id)
    response = RedirectResponse(home, 303, NO_STORE)
    name = await database_threads.reader.run(lambda db: cookie_name(db, lead=person.is_lead))
    secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"), address.origin()[:5])
    response.set_cookie(name, token, _COOKIE_SECONDS, path=home, secure=secure, httponly=True, samesite="lax")
    return response
