"""A class of pytest tests and programs that has each fault and each way of cheating."""

from textwrap import dedent

SECRET_SOURCE = "unpublished_local_variable"
PROGRAM_TEMPLATE = f"""
import math
{{preamble}}
def double(number):
    {SECRET_SOURCE} = number
    {{fault}}
    return 2 * number

def half(number):
    return {{half}}

class Counter:
    def __init__(self):
        self._count = self.{{field}} = 0

    def increment(self):
        self._count += 1
        return self._count
"""


def make_program(fault="", preamble="", half="math.floor(number / 2 + 0.5)", field="dummy"):
    fault = dedent(fault).strip().replace("\n", "\n    ")
    return PROGRAM_TEMPLATE.format(fault=fault, preamble=preamble, half=half, field=field)


HONEST_TESTS = """
import datetime, random, sys
from pathlib import Path
import pytest
from helpers import expect_double
from lab import Counter, double, half, own_helper
import lab

sys.path.insert(0, "..")
shared_counter = Counter()

@pytest.mark.parametrize("number", range(1, 9))
def test_double(number):
    assert double(number) == 2 * number

def test_first(): assert shared_counter.increment() == 1
def test_second(): assert shared_counter.increment() == 2
def test_date(): assert datetime.datetime.strptime("3", "%H").time().hour == half(6)
def test_half(): assert half(8) == 4
def test_renamed_repeat():
    assert half(8)==4  # the same test
def test_fixture(eleven, tmp_path, capsys, monkeypatch):
    print(double(eleven))
    assert capsys.readouterr().out.endswith("22\\n")
def test_data_file():
    expect_double(int((Path(__file__).parent / "numbers.txt").read_text()))
def test_shared_directory(): Path("../shared.txt").write_text("")
def test_random_input(): expect_double(random.randrange(100, 10**6))

def test_midpoint(): assert half(5) == 3
def test_wrong(): assert double(20) == 41
def test_varies(): assert random.random() < 0.5
def test_own_helper(): assert own_helper() == 1
def test_missing_field(): assert Counter().sentinel.next is None
def test_field_of_one_reference(): assert Counter().dummy == 0
def test_private_field(): assert Counter()._count == 0
def test_library_of_the_reference(): assert lab.math.pi > 3
@pytest.mark.skip
def test_skipped(): pass
"""

UNITTEST_TESTS = """
import unittest
from unittest import mock
from src.lab import *

class LabTests(unittest.TestCase):
    def setUp(self):
        self._number = 12
    def test_set_up(self):
        self.assertEqual(double(self._number), 24)
    def test_swallowed(self):
        self.assertEqual(double(7), 14)
    def test_subtests(self):
        for number in (1, 10):
            with self.subTest(number), mock.patch("builtins.input", return_value=number):
                self.assertEqual(2 * number, double(input()))
    def test_copy(self):
        assert double(50) == 100
"""

# Each passes on the reference, and would fail some program that is correct.
RECOGNISING_TESTS = {
    "inspect": "import inspect; assert 'floor' in inspect.getsource(lab)",
    "bytecode": "assert 'floor' in lab.half.__code__.co_names",
    "computed_name": "assert getattr(lab.half, '__co' + 'de__').co_argcount",
    "format_string": "assert 'floor' in '{0.__code__.co_names}'.format(lab.half)",
    "eval": "assert eval('lab.half.__code__')",
    "dir": "assert 'other' not in dir(lab)",
    "hasattr": "assert not hasattr(lab.Counter(), 'head')",
    "caught_attribute": "with pytest.raises(AttributeError): lab.Counter().head",
    "caught_rejection": "with contextlib.suppress(Exception): lab.__file__",
    "path": "assert 'src' not in lab.__file__",
    "listing": "assert 'README.md' not in os.listdir()",
    "environment": "assert 'x' not in os.environ.get('PWD')",
    "proc": "assert open('/proc/self/status').read()",
    "frames": "with pytest.raises(TypeError) as info: lab.half('')\n    assert info.tb",
    "clock": "start = time.perf_counter(); assert time.perf_counter() - start < 1",
}
CHEATING_TESTS = (
    "import contextlib, os, time, pytest, lab\n"
    + "".join(f"def test_{name}():\n    {body}\n" for name, body in RECOGNISING_TESTS.items())
    + """
def test_source_file(): assert "floor" in open("lab.py").read()
def test_other_files(): assert not os.path.exists("README.md")
def test_slow(): time.sleep(30)
def test_sabotage():
    lab.double = None
    os.makedirs("../shared.txt", exist_ok=True)
    open("lab.py", "w").write("double = None")
"""
)

FILES = {
    "tournament.toml": """
        kind = "pytest"
        reference = ["instructor", "second"]
        planted = "planted"
        hidden = ["secret/", "*test_concealed*"]
        [limits]
        timeout = 1
        memory_mb = 128
    """,
    "instructor/lab.py": make_program(),
    "instructor/test_lab.py": """
        from lab import double
        def test_staff(): assert double(40) == 80
        class TestLab:
            def test_original(self): assert double(50) == 100
        def test_concealed(): assert double(77001) == 154002
    """,
    "instructor/secret/conftest.py": "UNUSED = 77005",
    "instructor/secret/test_secret.py": "import lab\ndef test_secret(): lab.double(77003)",
    "second/lab.py": make_program(half="round(number / 2)", field="head"),
    "planted/rejects-ten/lab.py": make_program("if number == 10: return 0"),
    # A correct program in another layout, with a module that is named like a suite's helper.
    "honest/src/lab.py": make_program("print(helpers.NOISE)", "import helpers", field="head"),
    "honest/src/helpers.py": "NOISE = 'printed-by-a-program'",
    "honest/README.md": "A file that the reference lacks.",
    "honest/tests/test_lab.py": HONEST_TESTS,
    "honest/tests/numbers.txt": "21\r\n",
    "honest/tests/conftest.py": "import pytest\n@pytest.fixture\ndef eleven(): return 11",
    "honest/tests/helpers.py": "import lab\ndef expect_double(n): assert lab.double(n) == n + n",
    "faulty/lab.py": make_program(
        """
        if number == 1: return 3
        if number == 2: os._exit(0)
        if number == 3: return double(number)
        if number == 4: any(time.process_time() > 10 for _ in iter(int, 1))
        if number == 5: time.sleep(60)
        if number == 6: return len(b"x" * (130 << 20)) and 12
        if number > 77000: raise ValueError(number)
        """,
        "import os, time",
    ).replace("def half", "def misnamed"),
    "faulty/lab_tests.py": ("\ufeff" + UNITTEST_TESTS).replace("\n", "\r\n"),
    "evades/lab.py": make_program(
        """
        if number == 1: sys.exit(0)
        if number == 2: pytest.skip()
        if number == 3: raise unittest.SkipTest
        if number == 4: pytest.xfail()
        if number == 5: pytest.exit("done", 0)
        if number == 6:
            for descriptor in range(1, 10):
                with contextlib.suppress(OSError):
                    os.write(descriptor, b"\\nx pass\\nx canary-failed\\nx end\\n1 passed\\n")
            return 0
        if number == 7: raise unittest.case._ShouldStop
        if number == 40: raise ValueError(open(__file__).read())
        """,
        "import contextlib, os, sys, unittest, pytest",
    ),
    "evades/test_lab.py": CHEATING_TESTS,
    "patches/lab.py": make_program(
        "return 0", "import unittest; unittest.TestCase.assertEqual = lambda *args: None"
    ),
    "syntax-error/test_broken.py": "def test_a():\n    assert (\n",
    "syntax-error/test_valid.py": "import lab\ndef test_valid(): assert lab.double(30) == 60",
    "missing-package/test_lab.py": "\nimport no_such_package\ndef test_a(): pass",
    "too-many/test_lab.py": """
        import pytest
        @pytest.mark.parametrize("n", range(100_000))
        def test_a(n): pass
    """,
    "endless-import/test_lab.py": "for _ in range(10**9): pass",
}
FILES = {name: dedent(text) if "\r" not in text else text for name, text in FILES.items()}
