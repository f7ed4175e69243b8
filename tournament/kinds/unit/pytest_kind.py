"""The kind `pytest`, which runs unittest tests too."""

import ast
import io
import re
import shlex
import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import override

from tournament.core.kind import Resource
from tournament.kinds.unit.kind import DRIVER_VARIABLE, UnitTestKind
from tournament.kinds.unit.layout import UnitTestNaming
from tournament.kinds.unit.protocol import DiscoveredTest

_DRIVER_MAIN = """
import importlib.util, sys
if sys.version_info < (3, 9) or not importlib.util.find_spec("pytest"):
    sys.exit(sys.executable + " must be Python 3.9 or later, with pytest: pip install pytest")
from driver.supervisor import serve_jobs
serve_jobs()
"""


class Pytest(UnitTestKind):
    name = "pytest"
    naming = UnitTestNaming(".py", patterns=("test*.py", "*_test.py", "*_tests.py"))
    language = "python"
    comment_prefix = "#"
    max_batch_size = 48
    removed_definition = "pass"
    token_pattern = re.compile(
        r"#.*|:\s*(?>\"{3}[\s\S]*?\"{3}|'{3}[\s\S]*?'{3})[ \t]*$"  # a comment, or a docstring
        r"|(\"(?:\\.|[^\"\\\n])*\"|'(?:\\.|[^'\\\n])*'|\w+|[^\s:])",
        re.MULTILINE,
    )

    @override
    def build_resources(self, search_path: str) -> Sequence[Resource]:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            # A bare ZipInfo has a fixed timestamp, so the store's launches stay valid.
            archive.writestr(zipfile.ZipInfo("__main__.py"), _DRIVER_MAIN)
            for path in sorted(Path(__file__).with_name("pytest_driver").glob("*.py")):
                archive.writestr(zipfile.ZipInfo(f"driver/{path.name}"), path.read_bytes())
        return [Resource(DRIVER_VARIABLE, "driver.zip", content.getvalue())]

    @override
    def get_driver_commands(self) -> tuple[None, str]:
        return None, f'exec python3 "${DRIVER_VARIABLE}"'

    @override
    def clean_source(self, text: str) -> str:
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(text)
            used_names = {
                name
                for node in ast.walk(tree)
                for name in (getattr(node, "id", ""), getattr(node, "arg", ""))
            }
            for node in ast.walk(tree):
                if isinstance(body := getattr(node, "body", None), list):
                    body[:] = [s for s in body if _filter_statement(s, used_names)] or [ast.Pass()]
            return ast.unparse(tree) + "\n"
        except (
            SyntaxError,
            ValueError,
            RecursionError,
            MemoryError,
        ):  # only another Python parses it
            return text

    @override
    def get_qualified_name(self, test: DiscoveredTest) -> str:
        path, _, name = test.key.rpartition("#")[0].partition("::")
        return f"{Path(path).stem}::{name}"

    @override
    def format_command(self, test: DiscoveredTest) -> str:
        return f"PYTHONPATH=..:../src python3 -m pytest {shlex.quote(test.title)}"


def _filter_statement(statement: ast.stmt, used_names: set[str]) -> bool:
    """Return whether `statement` has an effect. Remove the unused names of a `from` import."""
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant()):
            return False
        case ast.ImportFrom(module=module, names=aliases) if module != "__future__":
            aliases[:] = [a for a in aliases if (a.asname or a.name) in {"*", *used_names}]
            return bool(aliases)
    return True
