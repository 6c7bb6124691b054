"""Lets one thread cancel a long computation in another."""


class StoppedError(Exception):
    """The error that ends a computation which was asked to stop."""


class Stop:
    """A cancellation flag. After any thread calls `request`, `check` raises StoppedError."""

    def __init__(self) -> None:
        self._requested = False

    def request(self) -> None:
        self._requested = True

    def check(self) -> None:
        if self._requested:
            raise StoppedError
