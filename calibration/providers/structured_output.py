"""A reply in the form of a schema, from services that enforce one and from those that cannot."""

import json
import re
from dataclasses import replace

from calibration.providers.types import RejectedError, Reply, Request, Send

_ABOUT_THE_FORM = re.compile(r"response_format|json.schema|output_config\.format|structured.output", re.IGNORECASE)


def system_with_schema(request: Request) -> str:
    if not request.schema:
        return request.system
    schema = json.dumps(request.schema, ensure_ascii=False)
    return f"{request.system}\n\nReply with one JSON object that matches this schema:\n{schema}".strip()


def asking_in_words_if_need_be(send: Send[Request]) -> Send[Request]:
    """Once the service has turned a schema down, it is only described."""
    takes_schemas = True

    async def send_either_way(request: Request) -> Reply:
        nonlocal takes_schemas
        if takes_schemas:
            try:
                return await send(request)
            except RejectedError as rejection:
                if not request.schema or not _ABOUT_THE_FORM.search(str(rejection)):
                    raise
                takes_schemas = False
        return await send(replace(request, system=system_with_schema(request), schema=None))

    return send_either_way
