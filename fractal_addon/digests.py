"""Short hashes that identify content."""

import hashlib


def digest(*content: object, size: int = 16) -> str:
    """Returns a hexadecimal hash of the content's repr, which is the same in every process. `size` is in bytes."""
    return hashlib.blake2b(repr(content).encode(), digest_size=size).hexdigest()
