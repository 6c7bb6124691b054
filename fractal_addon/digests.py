"""Short names for content."""

import hashlib


def digest(*content: object, size: int = 16) -> str:
    """Of the content's repr, and so the same in every process. `size` is in bytes."""
    return hashlib.blake2b(repr(content).encode(), digest_size=size).hexdigest()
