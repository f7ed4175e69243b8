"""Compile a suite's sources once, with calls to the hooks of `guards.Guards` inserted."""

from __future__ import annotations

import ast
import importlib.util
import itertools
import marshal
import warnings
from collections.abc import Callable, Iterator
from types import CodeType

from .guards import is_guarded_attribute
from .records import Job

SUITE_PREFIX = "<suite>/"  # of the file names in a suite's code objects


class _Instrumenter(ast.NodeTransformer):
    def __init__(self, is_trusted: bool) -> None:
        self._is_trusted = is_trusted

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if not self._is_trusted and is_guarded_attribute(node.attr):
            node.value = _call_hook("check_attribute", node.value, ast.Constant(node.attr))
        return node

    def visit_match_case(self, node: ast.AST) -> ast.AST:
        pattern = vars(node).pop("pattern")  # a pattern can't contain a call
        self.generic_visit(node)
        vars(node)["pattern"] = pattern
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        self.generic_visit(node)
        test = node.test
        if isinstance(test, ast.Compare) and list(map(type, test.ops)) in ([ast.Eq], [ast.Is]):
            operands = _call_hook("record_operands", test.left, test.comparators[0])
            test.left, test.comparators = operands, [_call_hook("get_right_operand")]
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        """Record an exception that leaves a test, even if the framework then ignores it."""
        self.generic_visit(node)
        if node.name.startswith("test"):
            body = [ast.Expr(_call_hook("record_exception")), ast.Raise()]
            handler = ast.ExceptHandler(None, None, body)
            node.body = [ast.copy_location(ast.Try(node.body, [handler], [], []), node.body[0])]
        return node


def _call_hook(name: str, *arguments: ast.expr) -> ast.Call:
    # No source can spell this name, so a test can't reach the hooks.
    call = ast.Call(ast.Name(f"@{name}", ast.Load()), list(arguments), [])
    return ast.copy_location(call, arguments[0]) if arguments else call


def compile_suite(job: Job, emit: Callable[..., None]) -> None:
    """Emit the code and the function definitions of each source file, or else its error."""
    for path, content in job.files.items():
        try:
            tree = _parse_source(path, content)
            line_offsets = [0, *itertools.accumulate(map(len, content.decode().split("\n")))]
            for name, first_line, last_line in _iter_definitions(tree):
                start = line_offsets[first_line - 1] + first_line - 1
                emit("definition", path, name, start, line_offsets[last_line] + last_line - 1)
            code = marshal.dumps(_compile_tree(path, tree, job.is_trusted))
            emit("code", path, importlib.util.MAGIC_NUMBER + code)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            line, message = getattr(error, "lineno", 1), getattr(error, "msg", error)
            emit("compile-error", path, line or 1, f"{type(error).__name__}: {message}")


def load_code(job: Job, path: str) -> CodeType:
    """Return the code of `path`. It is compiled again on a worker with another Python version."""
    compiled = job.code.get(path, b"")
    if compiled.startswith(importlib.util.MAGIC_NUMBER):
        code: CodeType = marshal.loads(compiled[len(importlib.util.MAGIC_NUMBER) :])
        return code
    return _compile_tree(path, _parse_source(path, job.files[path]), job.is_trusted)


def _parse_source(path: str, content: bytes) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(content.decode(), path)


def _compile_tree(path: str, tree: ast.Module, is_trusted: bool) -> CodeType:
    tree = ast.fix_missing_locations(_Instrumenter(is_trusted).visit(tree))
    return compile(tree, SUITE_PREFIX + path, "exec", dont_inherit=True)


def _iter_definitions(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, int, int]]:
    """Yield (qualified name, first line, last line) of each function outside other functions."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
            first_line = min(part.lineno for part in (child, *child.decorator_list))
            yield prefix + child.name, first_line, child.end_lineno or first_line
        elif isinstance(child, ast.ClassDef):
            yield from _iter_definitions(child, f"{prefix}{child.name}.")
        elif isinstance(child, ast.stmt):
            yield from _iter_definitions(child, prefix)
