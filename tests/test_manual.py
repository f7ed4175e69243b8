"""Check the manual against the code: settings, commands, links and the tutorial."""

import dataclasses
import os
import re
import subprocess
import sys
import tomllib
from collections import defaultdict
from pathlib import Path
from typing import get_args, get_origin

import pytest
import typer
from pydantic import BaseModel

from tournament.cli.app import app
from tournament.course.kinds import find_kind
from tournament.course.settings import Settings

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def read_prose(page):
    """Return the text of `page` without its fenced code blocks."""
    return CODE_BLOCK.sub("", page.read_text())


def read_sections(page):
    """Return the prose under each level-2 heading of `page`, by heading."""
    sections = re.split(r"^## ", read_prose(page), flags=re.MULTILINE)[1:]
    return dict(section.split("\n", 1) for section in sections)


def find_nested_model(annotation):
    """Return the pydantic model that occurs in the type `annotation`, or None."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(find_nested_model, get_args(annotation))), None)


def list_model_defaults(model, prefix=""):
    """Yield (dotted name, default) for each setting. `*` stands for a key that the user chooses."""
    for name, field in model.model_fields.items():
        if nested_model := find_nested_model(field.annotation):
            separator = ".*." if get_origin(field.annotation) is dict else "."
            yield from list_model_defaults(nested_model, prefix + name + separator)
        elif field.is_required():
            yield prefix + name, dataclasses.MISSING
        else:
            yield prefix + name, field.get_default(call_default_factory=True)


def list_kind_defaults(kind_name):
    """Yield (name, default) for each setting that the kind adds."""
    yield from dataclasses.asdict(find_kind(kind_name).settings_type()).items()


def parse_default(cell):
    """Return the value of a cell in the Default column of the settings reference."""
    if cell in ("unset", "required"):
        return None if cell == "unset" else dataclasses.MISSING
    value = tomllib.loads(f"value = {cell.strip('`')}")["value"]
    return tuple(value) if isinstance(value, list) else value


def test_settings_reference_lists_every_setting_with_its_default():
    expected = {("all", name): default for name, default in list_model_defaults(Settings)}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for kind_name in project["entry-points"]["tournament.kinds"]:
        expected |= {(kind_name, name): default for name, default in list_kind_defaults(kind_name)}

    actual = {}
    for row in re.findall(r"^\| (`.*) \|$", read_prose(DOCS / "reference/settings.md"), re.M):
        name, _type, default, kind_names, _meaning = row.split(" | ")
        name = re.sub(r"\.[A-Z]+\.", ".*.", name.strip("`"))
        for kind_name in kind_names.split(", "):
            assert (kind_name, name) not in actual, f"{name} is listed twice"
            actual[kind_name, name] = parse_default(default)
    assert actual == expected


def list_option_names(command):
    names = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
    return {name for name in names if name.startswith("-")}


def find_option_names(text):
    """Return the options that start a code span in `text`."""
    return set(re.findall(r"`(--?[a-z][\w-]*)", text))


def test_command_reference_lists_every_command_and_option():
    group = typer.main.get_command(app)
    expected = {
        f"tournament {name}": list_option_names(command) for name, command in group.commands.items()
    }
    common_options = set().union(*expected.values())
    expected["tournament"] = list_option_names(group) | {"-h", "--help"}

    sections = read_sections(DOCS / "reference/commands.md")
    sections["tournament"], common_table = sections["tournament"].split("### Common options")
    assert {name: find_option_names(text) for name, text in sections.items()} == expected
    assert find_option_names(common_table) <= common_options


@pytest.mark.parametrize(
    ("command", "page"),
    [("testing", "testing.md"), ("pvcheck", "pvcheck.md"), ("run-stdin-test", "scrabble.md")],
)
def test_reference_lists_every_option_of_a_standalone_command(command, page):
    executable = Path(sys.executable).with_name(command)
    help_text = subprocess.check_output([executable, "--help"], text=True)
    expected = set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", help_text, re.MULTILINE)) - {"--help"}
    assert expected
    assert expected - find_option_names(read_prose(DOCS / "reference" / page)) == set()


def list_anchors(page):
    """Return the anchors that GitHub generates for the headings of `page`."""
    occurrence_counts, anchors = defaultdict(int), set()
    for heading in re.findall(r"^#+ (.*)", read_prose(page), re.MULTILINE):
        slug = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        anchors.add(f"{slug}-{occurrence_counts[slug]}" if occurrence_counts[slug] else slug)
        occurrence_counts[slug] += 1
    return anchors


def list_relative_links(page):
    links = re.findall(r'(?:\]\(|src=")([^)"\s]+)', read_prose(page))
    return [link for link in links if "://" not in link]


def is_valid_link(link, source):
    """Return whether the file and the anchor in `link` exist, relative to the file `source`."""
    relative_path, _, anchor = link.partition("#")
    target = source.parent / relative_path if relative_path else source
    return target.exists() and (not anchor or anchor in list_anchors(target))


def test_relative_links_resolve():
    broken_links = [
        f"{page.relative_to(ROOT)}: {link}"
        for page in PAGES
        for link in list_relative_links(page)
        if not is_valid_link(link, page)
    ]
    assert broken_links == []


def test_index_links_to_every_page():
    index = DOCS / "README.md"
    linked_pages = {DOCS / link.partition("#")[0] for link in list_relative_links(index)}
    assert set(DOCS.rglob("*.md")) - linked_pages == {index}


def test_pages_named_in_source_files_exist():
    source_paths = [ROOT / "Makefile", ROOT / "pyproject.toml", ROOT / ".ci/run"] + [
        path
        for directory in ("benchmarks", "rules", "tests", "tournament")
        for path in (ROOT / directory).rglob("*")
        if path.suffix in (".py", ".html", ".js", ".css", ".toml", ".sh")
    ]
    broken_links = [
        f"{path.relative_to(ROOT)}: {link}"
        for path in source_paths
        for link in re.findall(r"\bdocs/[\w/-]+\.\w+(?:#[\w-]+)?", path.read_text())
        if not is_valid_link(link, ROOT / "README.md")
    ]
    assert broken_links == []


def normalize_output(text):
    """Remove what depends on the machine: line wrapping, table rules and the launch count."""
    return " ".join(re.sub(r"─+|launches: [\d,]+", "", text).split())


@pytest.mark.slow
def test_tutorial_commands_print_the_documented_output(tmp_path):
    # Step 1 installs the package, which the test environment already has.
    _, steps = (DOCS / "tutorial.md").read_text().split("\n## 2. ")
    blocks = CODE_BLOCK.findall(steps)
    script = "".join(text for language, text in blocks if language == "sh")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    process = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout + process.stderr
    expected = "".join(text for language, text in blocks if language == "text")
    assert normalize_output(process.stdout) == normalize_output(expected)
    assert "forgets-to-sort" in (tmp_path / "public_html/median/index.html").read_text()
