"""The base class of typical bugs."""

from typing import ClassVar

from rules.referee import Referee


class Bug(Referee):
    """A referee with one behaviour overridden. `judge` must not raise for any position."""

    name: ClassVar[str]
    description: ClassVar[str]  # completes the sentence "the program ..."
    hint: ClassVar[str]  # describes a test case that detects the bug
