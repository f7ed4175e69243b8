"""Render the templates and copy the static files of the site and the staff page."""

import shutil
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tournament.core.filenames import make_url_slug
from tournament.core.kind import Kind
from tournament.core.safe_text import escape_unprintable
from tournament.report import formatting

_STATIC_DIRECTORY = Path(__file__).with_name("static")


class PageRenderer:
    """Writes pages below `directory`. Every template receives `shared_context`."""

    def __init__(self, directory: Path, kind: Kind, **shared_context: object) -> None:
        self._directory = directory
        self._drawing = kind.drawing()
        generated_at = datetime.now().astimezone()
        self._shared_context = {
            "generated_at": generated_at,
            "has_drawing": self._drawing is not None,
            **shared_context,
        }

    def copy_static_files(self, *extra_directories: Path) -> None:
        """Copy the static files of the site, of the kind and of `extra_directories`."""
        static_directory = self._directory / "static"
        static_directory.mkdir(parents=True)
        # Don't copy file modes: an installed package may be read-only.
        for file in (
            file
            for directory in (_STATIC_DIRECTORY, *extra_directories)
            for file in directory.iterdir()
        ):
            shutil.copyfile(file, static_directory / file.name)
        if self._drawing:
            shutil.copyfile(self._drawing.script, static_directory / "drawing.js")
            shutil.copyfile(self._drawing.style, static_directory / "drawing.css")

    def render_template(self, template: str, path: str = "", **context: object) -> str:
        page_context = {"root": "../" * path.count("/"), "current_template": template}
        return (
            _get_jinja_environment()
            .get_template(template)
            .render(self._shared_context | page_context | context)
        )

    def write_page(self, template: str, path: str = "", **context: object) -> None:
        file = self._directory / (path or template)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(self.render_template(template, path, **context), encoding="utf-8")


@lru_cache(maxsize=1)
def _get_jinja_environment() -> Environment:
    def escape_control_characters(value: object) -> object:
        is_plain_string = isinstance(value, str) and not isinstance(value, Markup)
        return escape_unprintable(str(value)) if is_plain_string else value

    packages = ("tournament.report.site", "tournament.report.staff")
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in packages]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=escape_control_characters,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "slug": make_url_slug,
        "format_with_commas": formatting.format_with_commas,
        "format_count": formatting.format_count,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
