"""The plain page that says why someone cannot go on."""

from html import escape

from starlette.responses import HTMLResponse


def notice(title: str, text: str, status: int = 403) -> HTMLResponse:
    style = "color-scheme: light dark; font: 17px/1.5 system-ui; max-width: 34rem; margin: 20vh auto; padding: 1rem"
    return HTMLResponse(
        f'<!doctype html><html lang="en" style="{style}"><meta name="viewport" content="width=device-width">'
        f"<title>{escape(title)}</title><main><h1>{escape(title)}</h1><p>{escape(text)}</p></main></html>",
        status_code=status,
        headers={"Cache-Control": "no-store"},
    )
