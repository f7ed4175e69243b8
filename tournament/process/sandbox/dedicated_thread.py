"""A thread that runs one call at a time for its owner, and keeps its confinement between calls."""

import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any


class DedicatedThread:
    """Unlike a ThreadPoolExecutor, it needs no futures, which would slow each short launch."""

    def __init__(self) -> None:
        self._calls = SimpleQueue[Callable[[], object] | None]()
        self._replies = SimpleQueue[tuple[Any, BaseException | None]]()
        self._thread = threading.Thread(target=self._serve_calls, daemon=True)
        self._thread.start()

    def call_function[Result](self, function: Callable[[], Result]) -> Result:
        """Return the result of `function` in this thread, or raise its exception."""
        self._calls.put(function)
        result, error = self._replies.get()
        if error:
            raise error
        return result  # type: ignore[no-any-return]

    def close(self) -> None:
        self._calls.put(None)
        self._thread.join()

    def _serve_calls(self) -> None:
        while function := self._calls.get():
            try:
                self._replies.put((function(), None))
            except BaseException as error:
                self._replies.put((None, error))
