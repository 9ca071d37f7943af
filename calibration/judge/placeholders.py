"""An item as the plain texts that the user's own template or function is given."""

import re
from dataclasses import asdict, dataclass, fields

from calibration.messages.text import plain_text, text_of
from calibration.messages.types import Content
from calibration.review.rater_view import RaterView

_PLACEHOLDER = re.compile(r"\{\{\s*(?P<name>\w[\w.-]*)\s*\}\}")


@dataclass(frozen=True)
class Item:
    """A field that the item lacks is empty. A pair is in the order shown."""

    prompt: str = ""
    context: str = ""
    reference: str = ""
    response: str = ""
    response_a: str = ""
    response_b: str = ""


def item_of(view: RaterView) -> Item:
    names = ("response_a", "response_b") if view.is_pair else ("response",)
    responses = dict(zip(names, map(_text, view.responses), strict=True))
    return Item(_text(view.prompt), _text(view.context), _text(view.reference), **responses)


def _text(content: Content) -> str:
    """One message reads the same as the text alone. In a conversation, each turn starts with its role."""
    if not isinstance(content, str) and len(content) == 1:
        return text_of(content[0].parts)
    return plain_text(content)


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
    known = [field.name for field in fields(Item)]
    if unknown := sorted(used.difference(known)):
        raise ValueError(f"the template has {_braced(unknown[0])}, but may use only {', '.join(map(_braced, known))}")
    responses = {name for name in used if name.startswith("response")}
    if responses not in ({"response"}, {"response_a", "response_b"}):
        raise ValueError("the template needs either {{response}}, or both {{response_a}} and {{response_b}}")


def _braced(name: str) -> str:
    return "{{" + name + "}}"
