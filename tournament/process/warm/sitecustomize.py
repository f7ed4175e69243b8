"""Runs inside a student's Python, before the program, when that Python is to be forked.

It tells the worker that the interpreter is ready, makes reading a clock a fork point, and skips
interpreter teardown in each fork. The worker trusts none of it. It is copied into the workspace,
must work on any CPython 3, and imports only modules that are built in or already loaded, unless
the worker requests that others be preloaded.
"""

import _thread
import atexit
import gc
import os
import sys
import time
from _io import _IOBase
from _weakref import ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Reading these makes no system call, so the worker would not see it.
CLOCKS = "time monotonic perf_counter clock_gettime".split()
COLD_START_MARKER = b"\0run me cold\0"  # ends stderr; must match python_strategy.py
MONITORING_TOOL = 4  # an id that no standard tool uses
LARGE_HEAP_BLOCK_COUNT = 100_000  # over twice what the usual imports allocate
FUNCTION_CODE_FLAG = 1  # CO_OPTIMIZED
GENERATOR_TYPE: "Any" = type(name for name in CLOCKS)

main_exit_status: "int | None" = None  # set if the end of the outermost frame determines it
fork_hooks: "list[ForkHook]" = []
# The objects from before the fork whose finalizers may have work to do at exit.
finalizable_refs: "list[ref[Any]]" = []
retained_locals: "list[object]" = []
preloaded_generator: "Any" = None  # the `random` module's generator, if that was preloaded
preloaded_state: object = None


class ForkHook:
    """Wraps a function. The first call of any hook removes all hooks and triggers the fork."""

    def __init__(self, owner: object, name: str) -> None:
        self.owner, self.name, self.function = owner, name, getattr(owner, name)
        setattr(owner, name, self)
        fork_hooks.append(self)

    def __call__(self, *args: object) -> object:
        if fork_hooks:
            prepare_to_fork()
        return self.function(*args)

    def remove(self) -> None:
        if getattr(self.owner, self.name, None) is self:
            setattr(self.owner, self.name, self.function)


def prepare_to_fork() -> None:
    """Remove the hooks, freeze the heap if that is safe, and make the fork point's system call."""
    while fork_hooks:
        fork_hooks.pop().remove()
    monitor_main_exit()
    if freeze_heap():
        store_local_references()
    # Both system calls are fork points. The first tells the worker that each fork will reseed.
    if preloaded_generator and preloaded_generator.getstate() == preloaded_state:
        os.getppid()
        preloaded_generator.seed()
    else:
        os.getpid()


def freeze_heap() -> bool:
    """Freeze the heap unless that could delay an arbitrary finalizer. Return whether it did."""
    objects = find_finalizable_objects()
    if not all(
        isinstance(obj, (_IOBase, GENERATOR_TYPE)) or has_trivial_finalizer(obj) for obj in objects
    ):
        return False
    finalizable_refs.extend(map(ref, objects))
    gc.freeze()  # or each fork's collections would copy every page that holds an object
    return True


def store_local_references() -> None:
    """Keep a large heap's local variables alive: freeing them would copy their pages in each fork.

    Streams and generators are excluded, since freeing one has effects.
    """
    if sys.getallocatedblocks() < LARGE_HEAP_BLOCK_COUNT:
        return
    frame = sys._getframe(2).f_back  # the caller of the hook
    while frame:
        if frame.f_code.co_flags & FUNCTION_CODE_FLAG:
            variables = frame.f_locals
            retained_locals.extend(
                [v for v in variables.values() if not isinstance(v, (_IOBase, GENERATOR_TYPE))]
            )
            if type(variables) is dict:  # before 3.13, a snapshot that would hold the others
                variables.clear()
        frame = frame.f_back


def find_finalizable_objects() -> "list[Any]":
    """Return the objects that have `__del__`, among those that are not frozen."""
    objects = gc.get_objects()
    types = {
        object_type for object_type in set(map(type, objects)) if hasattr(object_type, "__del__")
    }
    return [obj for obj in objects if type(obj) in types] if types else []


def list_stream_layers(*streams: "Any") -> "list[Any]":
    """Return the text `streams`, their buffers and their raw files."""
    buffers = [getattr(stream, "buffer", None) for stream in streams]
    return [*streams, *buffers, *(getattr(buffer, "raw", None) for buffer in buffers)]


def is_open_for_writing(obj: "Any") -> bool:
    try:
        return isinstance(obj, _IOBase) and obj.writable() and obj.fileno() >= 0
    except (ValueError, OSError):  # closed, detached, or in memory
        return False


def has_trivial_finalizer(obj: "Any") -> bool:
    if type(obj) is GENERATOR_TYPE:
        return obj.gi_frame is None
    return obj is None or type(obj).__module__ in ("_io", "fileinput")


def monitor_main_exit() -> None:
    """Record the exit status when the outermost frame ends. Needs Python 3.12."""
    if not hasattr(sys, "monitoring") or sys.monitoring.get_tool(MONITORING_TOOL):
        return
    outermost_frame = sys._getframe()
    while outermost_frame.f_back:
        outermost_frame = outermost_frame.f_back
    # An exit handler or a thread's function is outermost too, but implies no exit status.
    if outermost_frame.f_code.co_name not in ("<module>", "_run_module_as_main"):
        return
    callbacks: dict[int, Any] = {sys.monitoring.events.PY_RETURN: record_return}
    if sys.version_info >= (3, 15):  # before that, it can't be limited to one code object
        callbacks[sys.monitoring.events.PY_UNWIND] = record_unwind
    sys.monitoring.use_tool_id(MONITORING_TOOL, "tournament")
    for event, callback in callbacks.items():
        sys.monitoring.register_callback(MONITORING_TOOL, event, callback)
    sys.monitoring.set_local_events(MONITORING_TOOL, outermost_frame.f_code, sum(callbacks))


def record_return(*_: object) -> None:
    global main_exit_status
    main_exit_status = 0 if sys._getframe(1).f_back is None else None


def record_unwind(code: object, offset: int, error: BaseException) -> None:
    global main_exit_status
    main_exit_status = None
    if sys._getframe(1).f_back:
        return
    if type(error) is SystemExit:
        status = 0 if error.code is None else error.code
        main_exit_status = status if type(status) is int and 0 <= status < 256 else None
    elif isinstance(error, Exception) and not isinstance(error, SystemExit):
        main_exit_status = 1 if sys.excepthook is default_excepthook else None


def get_exit_status() -> "int | None":
    """Return the status with which the interpreter will exit, or None if it is unknown.

    Up to 3.12, Python removes a script's __file__ unless SystemExit ends the script.
    """
    main = sys.modules.get("__main__")
    if main_exit_status is not None or sys.version_info >= (3, 13) or not (is_script_file and main):
        return main_exit_status
    return None if hasattr(main, "__file__") or hasattr(sys, "last_value") else 0


def request_cold_start() -> None:
    os.write(2, COLD_START_MARKER)
    os._exit(1)


def handle_exit() -> None:
    try:
        exit_without_teardown()
    except Exception:  # a program's stream subclass may raise anything
        request_cold_start()


def exit_without_teardown() -> None:
    """Exit without freeing every object if that is safe: teardown takes longer than most cases."""
    standard_layers = list_stream_layers(sys.stdout, sys.stderr, *original_streams)
    remaining_objects = [obj() for obj in finalizable_refs] + find_finalizable_objects()
    remaining_objects = [
        obj for obj in remaining_objects if not any(obj is stream for stream in standard_layers)
    ]
    if any(map(is_open_for_writing, remaining_objects)):
        # Whether such a file is flushed depends on the collection order, which freezing changed.
        request_cold_start()
    are_streams_replaced = (
        sys.stdout is not original_streams[0] or sys.stderr is not original_streams[1]
    )
    if (
        fork_hooks
        or are_streams_replaced
        or _thread._count()
        or not all(map(has_trivial_finalizer, remaining_objects))
    ):
        gc.unfreeze()
        return
    status = get_exit_status()
    if status is not None:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        except Exception:
            pass
        else:
            os._exit(status)
    # Only the interpreter knows the exit status. It frees nothing that a frozen cycle holds.
    reference_cycle: list[object] = [dict(sys.modules)]
    reference_cycle.append(reference_cycle)
    gc.freeze()
    sys.modules.clear()


def restore_python_path() -> None:
    """Restore `sys.path` and PYTHONPATH to their values in a cold start."""
    directory = os.path.dirname(__file__)
    sys.path.remove(directory)
    sys.path_importer_cache.pop(directory, None)
    original_path = os.environ["PYTHONPATH"][len(directory + ":") :]
    if original_path:
        os.environ["PYTHONPATH"] = original_path
    else:
        del os.environ["PYTHONPATH"]


def preload_modules() -> None:
    """Import modules that would be imported after the fork point, or would cause an early one."""
    global preloaded_generator, preloaded_state
    for name in os.environ.pop("TOURNAMENT_PRELOAD", "").split():
        # Before 3.13, printing a traceback imports nothing.
        if name not in ("traceback", "_colorize") or sys.version_info >= (3, 13):
            __import__(name)
    if "random" in sys.modules:
        preloaded_generator = sys.modules["random"]._inst
        preloaded_state = preloaded_generator.getstate()


def perform_handshake() -> None:
    """Install the fork hooks, then handshake with the worker on stderr."""
    for name in CLOCKS:
        ForkHook(time, name)
        ForkHook(time, name + "_ns")
    for stream, name in ((sys.stdin, "readall"), (sys.stdin, "readinto"), (sys.stdout, "write")):
        ForkHook(getattr(stream.buffer, "raw", stream.buffer), name)
    ForkHook(sys.stderr, "flush")  # input() calls this before its first system call
    os.write(2, b"\1" if preloaded_generator else b"\0")
    os.read(2, 1)


original_streams = (sys.stdout, sys.stderr)
default_excepthook = sys.excepthook
is_script_file = sys.argv[0] not in ("-c", "-m")

restore_python_path()
# Forks would share a random hash seed, and skip warnings at exit and earlier exit handlers.
if not os.environ.get("PYTHONHASHSEED", "").isdigit() or sys.warnoptions or atexit._ncallbacks():
    os._exit(1)
atexit.register(handle_exit)  # first, so that it runs last
preload_modules()
freeze_heap()  # for a program whose fork point precedes the hooks
perform_handshake()
# Replace this module with the installation's sitecustomize, if there is one.
del sys.modules["sitecustomize"]
__import__("sitecustomize")
