"""Intake stays inside each submission, and one that exceeds a limit affects no other."""

import io
import os
import random
import tarfile

import pytest

from tests.course.packing import build_tar, build_zip, write_files
from tournament.course.intake import archives, files
from tournament.course.intake.archives import ExtractionLimits, extract_archive
from tournament.course.intake.files import MAX_SUBMISSION_BYTES, iter_program_files

ENTRY_POINT = "run-stdin-test"
UNRELATED_SUBMISSION = {f"bystander/{ENTRY_POINT}": "", "bystander/t.in": "private"}


def build_tar_from_members(*members):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, member_type, link_target in members:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = member_type, link_target
            archive.addfile(info)
    return content.getvalue()


def test_symlinks_are_followed_only_within_the_submission(read_entrants, class_directory):
    write_files(
        class_directory,
        {f"s/app/{ENTRY_POINT}": "", "s/lib/util.py": "shared", **UNRELATED_SUBMISSION},
    )
    (class_directory / "s/app/lib").symlink_to("../lib")
    (class_directory / "s/app/circle").symlink_to(".")
    (class_directory / "s/app/itself").symlink_to("itself")
    (class_directory / "s/stolen.in").symlink_to("../bystander/t.in")
    (class_directory / "s/app/theirs").symlink_to(class_directory / "bystander")
    os.mkfifo(class_directory / "s/pipe.in")
    entrant = read_entrants()[0]["s"]
    assert [name for name, _ in iter_program_files(entrant.program)] == ["lib/util.py", ENTRY_POINT]
    assert not entrant.suite_files
    assert "stolen.in: links outside the submission; left out" in entrant.problems


def test_a_suite_that_is_a_link_is_not_published(read_entrants, class_directory):
    write_files(class_directory, {"suites/honest.in": "", "secret.txt": ""})
    (class_directory / "suites/linker.in").symlink_to("../secret.txt")
    entrants, warnings = read_entrants()
    assert list(entrants) == ["honest"] and "linker.in: a link" in warnings


def test_archives_write_nothing_outside(read_entrants, tmp_path):
    outside = write_files(tmp_path / "outside", {"secret.in": "secret"})
    tar = build_tar_from_members(
        ("door", tarfile.SYMTYPE, str(outside)),
        ("door/written", tarfile.REGTYPE, ""),
        ("gate", tarfile.SYMTYPE, str(outside)),
        ("gate/linked", tarfile.SYMTYPE, "x"),
        ("hard.in", tarfile.LNKTYPE, "../../outside/secret.in"),
        ("device.in", tarfile.CHRTYPE, ""),
    )
    paths = {"../../outside/up.in": "", f"{outside}/absolute.in": "", "..\\..\\outside\\w.in": ""}
    entrants, _ = read_entrants(
        {"tarrer.tgz": tar, "zipper.zip": build_zip(paths), **UNRELATED_SUBMISSION}
    )
    assert os.listdir(outside) == ["secret.in"]
    assert not entrants["tarrer"].suite_files and not entrants["zipper"].suite_files
    assert sum("leads outside" in problem for problem in entrants["zipper"].problems) == 3


def test_zips_from_windows_and_macos(read_entrants):
    unflagged = build_zip({"hw\\XX.in": "", f"hw\\{ENTRY_POINT}": ""}).replace(b"XX", "é".encode())
    entrant = read_entrants({"s.zip": unflagged, **UNRELATED_SUBMISSION})[0]["s"]
    assert entrant.program and [file.label for file in entrant.suite_files] == ["é.in"]


def test_submission_over_size_limit_retains_its_tests(read_entrants, class_directory):
    write_files(
        class_directory,
        {
            f"s/{ENTRY_POINT}": "",
            "s/t.in": "",
            "s/data": "",
            "s/huge.in": "",
            **UNRELATED_SUBMISSION,
        },
    )
    os.truncate(class_directory / "s/data", MAX_SUBMISSION_BYTES)
    os.truncate(class_directory / "s/huge.in", (10 << 20) + 1)
    entrants, _ = read_entrants()
    assert entrants["s"].program is None and entrants["bystander"].program
    assert [file.label for file in entrants["s"].suite_files] == ["t.in"]
    assert "limit of 256 MB" in entrants["s"].problems[0]
    assert "huge.in: larger than the limit of 10 MB" in entrants["s"].problems[-1]


def test_submission_over_file_count_limit_retains_its_tests(read_entrants, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILES", 10)
    data_files = {f"s/data/{number}": "" for number in range(11)}
    entrants, _ = read_entrants(
        {f"s/{ENTRY_POINT}": "", "s/t.in": "", **data_files, **UNRELATED_SUBMISSION}
    )
    assert entrants["s"].program is None and entrants["s"].suite_files
    assert entrants["bystander"].program


def test_oversized_file_in_class_zip_affects_only_its_submission(
    read_entrants, class_directory, monkeypatch
):
    monkeypatch.setattr(archives, "MAX_SUBMISSION_BYTES", 1000)
    content = build_zip(
        {f"s/{ENTRY_POINT}": "", "s/t.in": "", "s/video": "0" * 1001, **UNRELATED_SUBMISSION}
    )
    entrants, _ = read_entrants({"c.zip": content}, path=class_directory / "c.zip")
    assert entrants["s"].program is None and "video: larger" in entrants["s"].problems[0]
    assert entrants["bystander"].program and not entrants["bystander"].problems


def test_extraction_stops_at_the_limit(tmp_path):
    write_files(tmp_path, {"a.zip": build_zip({"big": "0" * 900, "small": "0" * 200})})
    directory, omissions = extract_archive(tmp_path / "a.zip", tmp_path, ExtractionLimits(1000, 10))
    assert os.listdir(directory) == ["small"] and "more than the limit" in omissions[0].reason
    with pytest.raises(archives.ArchiveError, match="far more"):
        extract_archive(tmp_path / "a.zip", tmp_path, ExtractionLimits(100, 10))


def test_archive_and_directory_nesting_are_limited(read_entrants):
    content = build_zip({"t.in": ""})
    for _ in range(30):
        content = build_zip({"a.zip": content})
    deep_archive = build_zip({"d/" * 500 + ENTRY_POINT: ""})
    entrants, _ = read_entrants(
        {"dolls.zip": content, "deep.zip": deep_archive, **UNRELATED_SUBMISSION}
    )
    assert "not unpacked" in entrants["dolls"].problems[0]
    assert "nested deeper" in entrants["deep"].problems[0]


@pytest.mark.parametrize("build_archive", [build_zip, build_tar])
def test_corrupt_archives_are_reported_and_isolated(read_entrants, build_archive):
    rng = random.Random(5)
    test_content = rng.randbytes(300)
    valid_archive = build_archive({ENTRY_POINT: b"#!/bin/sh\n", "t.in": test_content})
    corrupt_archives = {}
    for number in range(150):
        content = bytearray(valid_archive)
        content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
        corrupt_archives[f"s{number}.zip"] = bytes(
            content if number % 3 else valid_archive[: number * 3]
        )
    entrants, _ = read_entrants(corrupt_archives | UNRELATED_SUBMISSION)
    assert len(entrants) == 151 and not entrants.pop("bystander").problems
    for entrant in entrants.values():
        contents = [file.path.read_bytes() for file in entrant.suite_files]
        assert contents == [test_content] or (entrant.problems and not contents)
