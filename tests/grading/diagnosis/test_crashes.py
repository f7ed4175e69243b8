import pytest

from tournament.core.stderr.parser import parse_stderr

PYTHON_STDERR = """Traceback (most recent call last):
  File "/tmp/a/main.py", line 9, in <module>
    main()
  File "/tmp/a/parse.py", line 4, in main
    return json.loads(text)
  File "/usr/lib/python3.11/json/decoder.py", line 355, in raw_decode
    raise JSONDecodeError("Expecting value", s, err.value) from None
json.decoder.JSONDecodeError: Expecting value: line 1 column 1 (char 0)
"""
JAVA_STDERR = """Exception in thread "main" java.lang.NumberFormatException: For input string: "x"
\tat java.base/java.lang.Integer.parseInt(Integer.java:668)
\tat Main.read(Main.java:12)
\tat Main.main(Main.java:3)
"""
RUST_STDERR = "thread 'main' panicked at src/main.rs:4:5:\nindex out of bounds: the len is 3\n"
ASSERT_STDERR = "main: list.c:31: pop: Assertion `list->size > 0' failed.\n"
SANITIZER_STDERR = """==12==ERROR: LeakSanitizer: detected memory leaks

Direct leak of 8 byte(s) in 1 object(s) allocated from:
    #0 0x7f in __interceptor_malloc ../../src/libsanitizer/asan/asan_malloc_linux.cpp:69
    #1 0x55 in push /tmp/a/list.c:7
"""


@pytest.mark.parametrize(
    ("stderr", "expected"),
    [
        (PYTHON_STDERR, ("JSONDecodeError", "parse.py, line 4")),
        (JAVA_STDERR, ("NumberFormatException", "Main.java, line 12")),
        (RUST_STDERR, ("a panic", "main.rs, line 4")),
        (ASSERT_STDERR, ("a failed assertion", "list.c, line 31")),
        (SANITIZER_STDERR, ("a memory leak", "list.c, line 7")),
        ("Error: bad input\n", ("", "")),
    ],
)
def test_stderr_gives_the_error_and_the_innermost_location_in_the_programs_source(stderr, expected):
    assert parse_stderr(stderr).crash == expected
