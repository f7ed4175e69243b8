"""Convert a class (implementations/ and suites/) to each supported submission format.

packed = pack_class(source_directory, empty_directory, "canvas", ["crlf-script", "utf-16"])
packed.path    # the argument for `tournament run`
packed.names   # each entrant's name in the source -> its name in this format
"""

import io
import tarfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tournament.course.intake.files import iter_program_files

STAFF_NAMES = ("instructor", "robby")
ENTRY_POINT = "run-stdin-test"
Files = dict[str, bytes]


@dataclass(frozen=True)
class PackedClass:
    path: Path
    names: dict[str, str]


@dataclass
class _StudentSubmission:
    name: str
    number: int
    program: Files
    tests: Files
    starter: Files
    is_executable: bool = True
    path_prefix: str = ""
    ignored_files: Files = field(default_factory=dict)

    def wrap_files(self, files: Files) -> Files:
        return {self.path_prefix + name: data for name, data in files.items()} | self.ignored_files

    @property
    def files(self) -> Files:
        return self.wrap_files(self.program | self.tests)


def write_files(
    directory: Path, files: Mapping[str, bytes | str], is_executable: bool = True
) -> Path:
    for name, data in files.items():
        data = data.encode() if isinstance(data, str) else data
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(data)
        (directory / name).chmod(_get_file_mode(data, is_executable))
    return directory


def build_zip(files: Mapping[str, bytes | str], is_executable: bool = True) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            data = data.encode() if isinstance(data, str) else data
            info = zipfile.ZipInfo(name)
            info.external_attr = (0o100000 | _get_file_mode(data, is_executable)) << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def build_tar(files: Files, is_executable: bool = True) -> bytes:
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(f"./{name}")
            info.size, info.mode = len(data), _get_file_mode(data, is_executable)
            archive.addfile(info, io.BytesIO(data))
    return content.getvalue()


def _get_file_mode(data: bytes, is_executable: bool) -> int:
    return 0o755 if is_executable and data.startswith(b"#!") else 0o644


def _prepend_directory(directory: str, files: Files) -> Files:
    return {f"{directory}/{name}": data for name, data in files.items()}


def _build_split_layout(student: _StudentSubmission) -> Files:
    files = _prepend_directory(
        f"implementations/{student.name}", student.wrap_files(student.program)
    )
    tests = _prepend_directory(f"suites/{student.name}", student.tests)
    return (files if student.program else {}) | tests


def _build_git_clone(student: _StudentSubmission) -> Files:
    git_files = {
        ".git/HEAD": b"ref: refs/heads/main\n",
        ".git/old.in": b"(",
        ".gitignore": b"*.o\n",
    }
    return _prepend_directory(student.name, student.files | git_files)


def _build_canvas_uploads(
    student: _StudentSubmission, is_archived: bool = False, resubmission_suffix: str = ""
) -> Files:
    uploads = student.program | student.tests
    if is_archived or student.path_prefix or any("/" in name for name in uploads):
        uploads = {"homework.zip": build_zip(student.files, student.is_executable)}
    late_marker = "LATE_" if student.number % 2 else ""
    prefix = f"{_to_canvas_name(student.name)}_{late_marker}{4100 + student.number}"
    files = {}
    for index, (name, data) in enumerate(uploads.items()):
        stem, dot, suffix = name.partition(".")
        files[
            f"{prefix}_{700_001 + 100 * student.number + index}_"
            f"{stem}{resubmission_suffix}{dot}{suffix}"
        ] = data
    return files


def _to_canvas_name(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()


def _format_moodle_prefix(student: _StudentSubmission) -> str:
    return f"{student.name.replace('_', ' ')}_{9100 + student.number}_assignsubmission_file"


def _build_gradescope_metadata(students: list[_StudentSubmission]) -> bytes:
    entries = [
        f"submission_{31_000_001 + student.number}:\n  :submitters:\n  - :name: {student.name}\n"
        f"    :sid: '0{5100 + student.number}'\n    :email: s{student.number}@example.edu\n"
        "  :created_at: 2027-01-04 10:00:00.000000000 Z\n  :score: 0.0\n  :history: []\n"
        for student in students
    ]
    return "".join(["---\n", *entries]).encode()


_FORMAT_BUILDERS: dict[str, Callable[[_StudentSubmission], Files]] = {
    "split": _build_split_layout,
    "folders": lambda s: _prepend_directory(s.name, s.files),
    "clones": _build_git_clone,
    "zips": lambda s: {f"{s.name}.zip": build_zip(s.files, s.is_executable)},
    "tars": lambda s: {f"{s.name}.tar.gz": build_tar(s.files, s.is_executable)},
    "one-zip": lambda s: _prepend_directory(s.name, s.files),
    "canvas": _build_canvas_uploads,
    "canvas-resubmitted": lambda s: _build_canvas_uploads(s, resubmission_suffix="-1"),
    "canvas-zips": lambda s: _build_canvas_uploads(s, is_archived=True),
    "canvas-unpacked": _build_canvas_uploads,
    "moodle": lambda s: _prepend_directory(_format_moodle_prefix(s), s.files),
    "moodle-flat": lambda s: {
        f"{_format_moodle_prefix(s)}_homework.zip": build_zip(s.files, s.is_executable)
    },
    "gradescope": lambda s: _prepend_directory(f"submission_{31_000_001 + s.number}", s.files),
}


def _convert_script_to_crlf(student: _StudentSubmission) -> None:
    if student.program.get(ENTRY_POINT, b"").startswith(b"#!"):
        student.program[ENTRY_POINT] = student.program[ENTRY_POINT].replace(b"\n", b"\r\n")


def _rename_script(student: _StudentSubmission) -> None:
    if ENTRY_POINT in student.program and "Makefile" not in student.program:
        student.program["run_stdin_test.sh"] = student.program.pop(ENTRY_POINT)


def _require_working_directory(student: _StudentSubmission) -> None:
    """Wrap the script in one that works only if its directory is the working directory."""
    if ENTRY_POINT in student.program and "Makefile" not in student.program:
        student.program["started"] = student.program[ENTRY_POINT]
        student.program[ENTRY_POINT] = b'#!/bin/sh\nexec ./started "$@"\n'


def _add_macos_metadata(student: _StudentSubmission) -> None:
    names = [*student.program, *student.tests]
    student.ignored_files = {f"__MACOSX/._{name.replace('/', '-')}": b"\0\5\26\7" for name in names}
    student.ignored_files |= {".DS_Store": b"\0\0\0\1Bud1", "._tests.in": b"\0\5\26\7"}


def _add_readme(student: _StudentSubmission) -> None:
    (student.program or student.tests)["README.md"] = b"# Homework\n\nRun it (see above).\n"


def _convert_names_to_upper_case(student: _StudentSubmission) -> None:
    student.tests = {
        name.replace("tests", "Tests").replace(".in", ".IN"): data
        for name, data in student.tests.items()
    }


def _split_test_file(student: _StudentSubmission) -> None:
    """Split the test file after the first play that is followed by an empty line."""
    name = next((name for name in student.tests if name.lower().endswith(".in")), None)
    first, separator, rest = student.tests[name].partition(b")\n\n") if name else (b"", b"", b"")
    if not name or not rest.strip():
        return
    del student.tests[name]
    student.tests |= {f"part2{name[-3:]}": first + separator, f"part10{name[-3:]}": rest}
    if answers := student.tests.pop(f"{name[:-3]}.out", None):
        lines = [line for line in answers.splitlines(True) if line.partition(b"#")[0].strip()]
        student.tests |= {"part2.out": lines[0], "part10.out": b"".join(lines[1:])}


def _make_encoder(encoding: str) -> Callable[[_StudentSubmission], None]:
    def encode_tests(student: _StudentSubmission) -> None:
        for name, data in student.tests.items():
            if name.lower().endswith(".in") and not data.startswith((b"\xff", b"# d\xe9j")):
                text = "# déjà vu\n\n" + data.decode()
                student.tests[name] = text.replace("\n", "\r\n").encode(encoding, "replace")

    return encode_tests


# In the order in which they are applied.
_VARIATION_FUNCTIONS: dict[str, Callable[[_StudentSubmission], None]] = {
    "lost-execute-bit": lambda s: setattr(s, "is_executable", False),
    "own-folder": _require_working_directory,
    "crlf-script": _convert_script_to_crlf,
    "misnamed-script": _rename_script,
    "upper-case-suffix": _convert_names_to_upper_case,
    "several-test-files": _split_test_file,
    "starter-copy": lambda s: s.tests.update(s.starter if s.tests else {}),
    "utf-16": _make_encoder("utf-16"),
    "latin-1": _make_encoder("latin-1"),
    "readme": _add_readme,
    "nested": lambda s: setattr(s, "path_prefix", "hw 3/final/"),
    "mac-litter": _add_macos_metadata,
    "accented-names": lambda s: setattr(s, "name", f"{s.name} é ñ"),
}

FORMATS = tuple(_FORMAT_BUILDERS)
VARIATIONS = tuple(_VARIATION_FUNCTIONS)


def pack_class(
    source_directory: Path, output_directory: Path, format_name: str, variations: Iterable[str] = ()
) -> PackedClass:
    """Write the Scrabble class `source_directory` in `format_name`, with staff files unchanged."""
    suite_files = {
        name: path.read_bytes() for name, path in iter_program_files(source_directory / "suites")
    }
    programs = {
        entry.name: {name: path.read_bytes() for name, path in iter_program_files(entry)}
        for entry in sorted((source_directory / "implementations").iterdir())
        if entry.is_dir() and entry.name != "__pycache__"
    }
    starter = {name: data for name, data in suite_files.items() if name == "robby.in"}
    authors = {name.removesuffix(".in") for name in suite_files if name.endswith(".in")}
    staff_files: Files = {}
    student_files: Files = {}
    students, names = [], {}
    for number, name in enumerate(sorted(programs.keys() | authors)):
        author_files = {
            suffix: suite_files[name + suffix]
            for suffix in (".in", ".out")
            if name + suffix in suite_files
        }
        tests = {f"tests{suffix}": data for suffix, data in author_files.items()}
        student = _StudentSubmission(name, number, programs.get(name, {}), tests, starter)
        names[name] = name
        if name in STAFF_NAMES:
            programs_prefix, suites_prefix = (
                ("implementations/", "suites/") if format_name == "split" else ("", "")
            )
            staff_files |= _prepend_directory(programs_prefix + name, student.program)
            staff_files |= {
                suites_prefix + name + suffix: data for suffix, data in author_files.items()
            }
            continue
        for variation in sorted(variations, key=VARIATIONS.index):
            _VARIATION_FUNCTIONS[variation](student)
        names[name] = _get_expected_name(format_name, student.name)
        if format_name in ("folders", "zips"):  # macOS stores names in NFD
            student.name = unicodedata.normalize("NFD", student.name)
        students.append(student)
        student_files |= _FORMAT_BUILDERS[format_name](student)
    is_executable = all(student.is_executable for student in students)
    if format_name == "one-zip":
        write_files(
            output_directory,
            {
                "class.zip": build_zip(
                    _prepend_directory("class", staff_files | student_files), is_executable
                )
            },
        )
        return PackedClass(output_directory / "class.zip", names)
    if format_name == "gradescope":
        student_files["submission_metadata.yml"] = _build_gradescope_metadata(students)
        student_files = _prepend_directory("assignment_77_export", student_files)
    if (
        format_name.startswith(("canvas", "moodle", "gradescope"))
        and format_name != "canvas-unpacked"
    ):
        name = "CS3-Scrabble-77.zip" if format_name.startswith("moodle") else "submissions.zip"
        student_files = {
            name: build_zip(student_files, is_executable=False)
        }  # course systems drop the execute bit
    write_files(output_directory, staff_files)
    return PackedClass(write_files(output_directory, student_files, is_executable), names)


def _get_expected_name(format_name: str, name: str) -> str:
    if format_name.startswith("canvas"):
        return _to_canvas_name(name)
    return name.replace("_", " ") if format_name.startswith("moodle") else name
