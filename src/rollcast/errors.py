"""The error that users are shown as a message, without a traceback, and words for it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

from rollcast.redaction import without_secrets


class InputError(ValueError):
    """Something that the user can mend. The message names the place, the cause and the mend."""

    def __init__(self, message: str) -> None:
        super().__init__(without_secrets(message))


@contextmanager
def about(place: object) -> Iterator[None]:
    """Put a file or a key in front of any message raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists a few."""
    spellings = {name.casefold(): name for name in known}
    if nearest := get_close_matches(word.casefold(), spellings, n=1):
        return f"Did you mean {spellings[nearest[0]]}?"
    names = list(spellings.values())
    return f"Choose from {', '.join(names[:14])}{', ...' if len(names) > 14 else ''}."


def some(names: Sequence[str], most: int = 4) -> str:
    """A list that may be long, for a message."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
