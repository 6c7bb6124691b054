"""How another thread ends a long computation."""


class StoppedError(Exception):
    pass


class Stop:
    def __init__(self) -> None:
        self._requested = False

    def request(self) -> None:
        self._requested = True

    def check(self) -> None:
        if self._requested:
            raise StoppedError
