"""A reviewer's note, in the terms in which its item is shown to anyone else."""

from calibration.messages.display.pins import with_pins_swapped

_SWAPPED = "(This reviewer saw the responses the other way round: in their words, A or left is B, and B or right is A.)"


def as_meant(note: str, first_shown: str | None) -> str:
    """Its words are never changed, since "A" is also an article. Only its pins, which the screen wrote, are."""
    if not note or first_shown != "b":
        return note
    return f"{with_pins_swapped(note)}\n{_SWAPPED}"
