"""A test draws the same random numbers on every program, from any generator."""

import csv
import os

import pytest

from tests.kinds.unit.tournaments import FinishedTournament, needs_junit
from tournament.process.javac import compile_to_jar

pytestmark = pytest.mark.slow

PYTHON_EXPRESSIONS = [
    "random.getrandbits(60)",
    "random.Random().getrandbits(60)",
    "random.SystemRandom().getrandbits(60)",
    "random.seed() or random.getrandbits(60)",
    "secrets.randbits(60)",
    "uuid.uuid4().int",
    "int(numpy.random.default_rng().integers(1 << 60))",
    "int(numpy.random.randint(1 << 60))",
]
JAVA_EXPRESSIONS = [
    "new Random().nextLong()",
    "new SplittableRandom().nextLong()",
    "ThreadLocalRandom.current().nextInt(1, 1 << 30)",
    "drawLong(ThreadLocalRandom.current())",
    "(long) (Math.random() * 1e15)",
    "(long) (DoubleStream.generate(Math::random).findFirst().getAsDouble() * 1e15)",
    "hashShuffledList()",
    "course.Dice.roll()",
]
JAVA_SUITE = """import java.util.*;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.*;
public class LabTest {
  long drawLong(ThreadLocalRandom generator) { return generator.nextLong(); }
  long hashShuffledList() {
    List<Integer> numbers = IntStream.range(0, 99).boxed().collect(Collectors.toList());
    Collections.shuffle(numbers);
    return numbers.hashCode();
  }
"""
JAVA_LIBRARY = """package course;
public class Dice {
  private static java.util.Random generator = new java.util.Random(System.nanoTime());
  public static void setSeed(long seed) { generator = new java.util.Random(seed); }
  public static long roll() { return generator.nextLong(); }
}
"""


def assert_same_numbers(finished, test_count):
    """Both wrong programs fail every test, so their failures show the numbers drawn."""
    with open(finished.output_directory / "failures.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    first, second = (
        [row["got"] for row in rows if row["implementation"] == name]
        for name in ("returns-zero", "also-returns-zero")
    )
    assert len(set(first)) == test_count
    assert all("expected: " in failure for failure in first)
    assert first == second


def test_python_generators_are_seeded(tmp_path):
    tests = "".join(
        f"def test_{index}():\n    expected = {expression}\n    assert echo(expected) == expected\n"
        for index, expression in enumerate(PYTHON_EXPRESSIONS)
    )
    files = {
        "tournament.toml": 'kind = "pytest"\nreference = "instructor"\n',
        "instructor/lab.py": "def echo(number): return number\n",
        "returns-zero/lab.py": "def echo(number): return 0\n",
        "also-returns-zero/lab.py": "def echo(number): return 0 * number\n",
        "author/test_lab.py": f"import numpy, random, secrets, uuid\nfrom lab import echo\n{tests}",
    }
    assert_same_numbers(FinishedTournament(tmp_path, files), len(PYTHON_EXPRESSIONS))


@needs_junit
def test_java_generators_are_seeded(tmp_path):
    (tmp_path / "Dice.java").write_text(JAVA_LIBRARY)
    (tmp_path / "dice.jar").write_bytes(compile_to_jar(tmp_path / "Dice.java", os.environ["PATH"]))
    tests = "".join(
        f"@org.junit.Test public void test{index}() {{ long number = {expression};\n"
        "org.junit.Assert.assertEquals(number, Lab.echo(number)); }\n"
        for index, expression in enumerate(JAVA_EXPRESSIONS)
    )
    program = "public class Lab { public static long echo(long number) { return RESULT; } }"
    files = {
        "tournament.toml": 'kind = "junit"\nreference = "instructor"\nclasspath = ["../dice.jar"]',
        "instructor/Lab.java": program.replace("RESULT", "number"),
        "returns-zero/Lab.java": program.replace("RESULT", "0"),
        "also-returns-zero/Lab.java": program.replace("RESULT", "0 * number"),
        "author/LabTest.java": f"{JAVA_SUITE}{tests}}}",
    }
    assert_same_numbers(FinishedTournament(tmp_path, files), len(JAVA_EXPRESSIONS))
