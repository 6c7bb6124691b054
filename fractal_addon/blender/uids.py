"""Finding data again after a wait. Undo frees all that was held, and names can change."""

from collections.abc import Iterable
from typing import Any


def with_uid(data: Iterable[Any], uid: int) -> Any:
    """None if it is gone."""
    return next((each for each in data if each.session_uid == uid), None)
