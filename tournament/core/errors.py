"""The exceptions that commands report without a traceback."""


class UsageError(Exception):
    """Invalid usage, settings or input, which the user can fix. Exit status 2."""


class Fault(Exception):
    """An internal or infrastructure error, never attributed to a student. Exit status 1."""


class SandboxUnavailableError(Fault):
    """Programs cannot be sandboxed on this machine."""
