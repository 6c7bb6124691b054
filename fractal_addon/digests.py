"""Short hashes that identify content."""

import hashlib
from typing import Any


def digest(*content: object, size: int = 16) -> str:
    """Returns a hexadecimal hash of the content's repr, which is the same in every process. `size` is in bytes."""
    return hashlib.blake2b(repr(content).encode(), digest_size=size).hexdigest()


def digest_of_bytes(content: Any) -> str:
    """Returns a hexadecimal hash of bytes, or of the bytes of a contiguous array."""
    return hashlib.blake2b(content, digest_size=16).hexdigest()
