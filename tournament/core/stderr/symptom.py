"""The classes of error message that the parser recognises."""

from enum import Enum, auto


class StderrSymptom(Enum):
    """What a message reports. A program can print any message, so none of them is proof."""

    MISSING_PROGRAM = auto()  # the file that a shell or interpreter was to run is unreadable
    LOAD_ERROR = auto()  # a syntax or import error in the program's source
    UNCAUGHT_EXCEPTION = auto()

    ACCESS_DENIED = auto()  # any refusal of file or network access
    PERMISSION_DENIED = auto()  # EACCES
    NOT_PERMITTED = auto()  # EPERM
    DOWNLOAD_FAILED = auto()  # a build tool could not reach a server; not that a package is unknown
    MAPPING_FAILED = auto()
    CROSS_DEVICE_LINK = auto()
    BAD_SYSTEM_CALL = auto()
    MENTIONS_CHMOD = auto()
    MENTIONS_SIGNAL = auto()
    SEMAPHORE_DENIED = auto()
    SOCKET_DIRECTORY_MISSING = auto()
    POOL_SOCKET = auto()  # a stack frame in a process pool that opens a Unix socket

    OUT_OF_MEMORY = auto()
    CPU_LIMIT = auto()
    FILE_SIZE_LIMIT = auto()
    OPEN_FILE_LIMIT = auto()
    PROCESS_LIMIT = auto()
    SETRLIMIT_FAILED = auto()
    STACK_OVERFLOW = auto()
