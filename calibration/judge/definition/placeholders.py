"""An item as the plain texts that the user's own template or function is given."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields

from calibration.messages.display.images import images_in
from calibration.messages.text import first_request, plain_text, text_of
from calibration.messages.types import Content
from calibration.review.blinding.rater_view import RaterView

_PLACEHOLDER = re.compile(r"\{\{\s*(?P<name>\w[\w.-]*)\s*\}\}")


@dataclass(frozen=True)
class Item:
    """A field that the item lacks is empty. A pair is in the order shown. `images` are data: URLs, in their order."""

    prompt: str = ""
    context: str = ""
    reference: str = ""
    response: str = ""
    response_a: str = ""
    response_b: str = ""
    images: tuple[str, ...] = ()


def fields_of(view: RaterView) -> dict[str, Content]:
    names = ("response_a", "response_b") if view.is_pair else ("response",)
    inputs = {"prompt": view.prompt, "context": view.context, "reference": view.reference}
    return inputs | dict(zip(names, view.responses, strict=True))


def item_of(view: RaterView) -> Item:
    contents = fields_of(view)
    images = tuple(image.address for content in contents.values() for image in images_in(content))
    texts = {name: _text(content) for name, content in contents.items()}
    texts["prompt"] = texts["prompt"] or _opening_request(view.responses)
    return Item(**texts, images=images)


def _opening_request(traces: Sequence[Content]) -> str:
    """The user's first message. Where two traces differ in it, either would favour its own."""
    requests = {first_request(trace) for trace in traces}
    return requests.pop() if len(requests) == 1 else ""


def _text(content: Content) -> str:
    """One message reads the same as the text alone. In a conversation, each turn starts with its role."""
    if not isinstance(content, str) and len(content) == 1:
        return text_of(content[0].parts)
    return str(plain_text(content))


def filled(template: str, item: Item) -> str:
    """In one pass, so that braces in the item stay text."""
    values = asdict(item)
    return _PLACEHOLDER.sub(lambda found: values[found["name"]], template)


def placeholders(*templates: str) -> set[str]:
    return {name for template in templates for name in _PLACEHOLDER.findall(template)}


def is_about_pairs(*templates: str) -> bool:
    return "response_a" in placeholders(*templates)


def check_template(*templates: str) -> None:
    used = placeholders(*templates)
    known = [field.name for field in fields(Item) if field.name != "images"]
    if unknown := sorted(used.difference(known)):
        raise ValueError(f"the template has {_braced(unknown[0])}, but may use only {', '.join(map(_braced, known))}")
    responses = {name for name in used if name.startswith("response")}
    if responses not in ({"response"}, {"response_a", "response_b"}):
        raise ValueError("the template needs either {{response}}, or both {{response_a}} and {{response_b}}")


def _braced(name: str) -> str:
    return "{{" + name + "}}"
