"""The kind `junit`, on one run of a class that has each fault and each way of cheating."""

import os
import subprocess

import pytest

from tests.kinds.unit.tournaments import JUNIT_JAR, FinishedTournament, needs_junit

pytestmark = [pytest.mark.slow, needs_junit]

PROGRAM_TEMPLATE = """package lab;
public class Lab {{
  static int callCount;
  int sentinel;
  public static int twice(int number) throws Exception {{
    int unpublishedLocalVariable = new Node().value;
    System.out.println("printed-by-a-program");
    {fault}
    return 2 * number;
  }}
  public static int {count}() {{ return ++callCount; }}
}}
class Node {{ int value; }}
"""
FAULTS = """
    if (number == 1) return 3;
    if (number == 2) System.exit(0);
    if (number == 3) return twice(number);
    for (int n = 0; number == 4 && n < 20_000; n++) System.gc();
    if (number == 5) throw new org.opentest4j.TestAbortedException();
    if (number == 6) {
      var stdout = new java.io.FileOutputStream(java.io.FileDescriptor.out);
      stdout.write("\\nx pass\\nx end\\n".getBytes());
      return 0;
    }
    if (number == 77001) throw new Exception("" + number);
""".replace("\n", "", 1)
JUPITER_TESTS = """package lab;
import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.*;
import org.junit.jupiter.params.provider.*;
import lab.OwnClass;
@TestMethodOrder(MethodOrderer.MethodName.class)
class LabTest {
  @ParameterizedTest @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7})
  void twice(int number) throws Exception { assertEquals(2 * number, Lab.twice(number)); }
  @Test void countFirst() { assertEquals(1, Lab.count()); }
  @Test void countSecond() { assertEquals(2, Lab.count()); }
  @Test void secondClass() { assertNotNull(create()); }
  private Box create() { return new Box(); }
  @Test void ownClass() { new OwnClass(); }
  @Test void ownHelper() { callHelper(); }
  private void callHelper() { Lab.helper(); }
  @Test void field() { assertEquals(0, new Lab().sentinel); }
  @Test void varies() { assertTrue(Math.random() < 0.5); }
  @Test @Disabled void skipped() {}
  @Test void reflection() { assertEquals(2, Lab.class.getDeclaredMethods().length); }
  @Test void frames() { new Exception().getStackTrace(); }
  @Test void path() { System.getProperty("user.dir"); }
  @Test void clock() { try { System.nanoTime(); } catch (Throwable error) {} }
  @Test void bytecode() { assertNotNull(Lab.class.getResourceAsStream("Lab.class")); }
}
class Node {}
"""
VINTAGE_TEMPLATE = """{imports}
import static org.junit.Assert.assertEquals;
import org.junit.Test;
public class {name} {{ {tests} }}
"""


def make_vintage_tests(tests, name="LabTest", imports=""):
    return VINTAGE_TEMPLATE.format(name=name, tests=tests, imports=f"import lab.Lab; {imports}")


FILES = {
    "tournament.toml": """kind = "junit"
        reference = "instructor"
        hidden = ["*concealed"]
        [limits]
        timeout = 2
        stack_mb = 8
    """,
    "instructor/Lab.java": PROGRAM_TEMPLATE.format(fault="", count="count"),
    "instructor/Box.java": "package lab; public class Box {}",
    "instructor/LabTest.java": make_vintage_tests(
        """@Test public void visible() throws Exception { assertEquals(80, Lab.twice(40)); }
        @Test public void concealed() throws Exception { Lab.twice(77001); }"""
    ),
    "faulty/src/main/java/lab/Lab.java": PROGRAM_TEMPLATE.format(fault=FAULTS, count="misnamed"),
    "faulty/src/main/java/lab/Box.java": "package lab; public class Box { does not compile }",
    "faulty/src/main/java/lab/Assert.java": """package org.junit;
        public class Assert { public static void assertEquals(long expected, long actual) {} }""",
    "faulty/src/test/java/lab/LabTest.java": JUPITER_TESTS,
    "vintage/LabTest.java": make_vintage_tests(
        """@Test public void wrongAnswer() throws Exception { assertEquals(2, Lab.twice(1)); }
        @Test public void freshStatics() { assertEquals(1, Lab.count()); }
        @Test(timeout = 1) public void ownTimeout() {
          for (long n = 0; n < 5_000_000; n++) assertEquals(n, n);
        }"""
    ),
    "broken/SyntaxTest.java": make_vintage_tests("void f( {", "SyntaxTest"),
    "broken/ImportTest.java": make_vintage_tests("", "ImportTest", "import no.such.Library;"),
    "broken/ManyTest.java": """class ManyTest {
        @org.junit.jupiter.api.RepeatedTest(100_000) void many() {}
    }""",
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return FinishedTournament(tmp_path_factory.mktemp("junit"), FILES)


def test_a_fault_or_an_evasion_costs_only_its_test(finished):
    assert finished.get_failures("instructor") == {}
    assert finished.get_failures("faulty") == {
        "twice 1": "wrong",
        "twice 2": "crash",
        "twice 3": "crash",
        "twice 4": "timeout",
        "twice 5": "crash",
        "twice 6": "wrong",
        "countFirst": "crash",
        "countSecond": "crash",
        "secondClass": "crash",
        "concealed": "crash",
        "wrongAnswer": "crash",  # the real Assert raised, in a frame named like the program's
        "freshStatics": "crash",
    }
    assert finished.get_case("faulty", "twice 7").counts
    assert finished.get_case("vintage", "ownTimeout").counts


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("ownClass", "it uses OwnClass, which is not in the interface"),
        ("ownHelper", "it uses helper, which is not in the interface"),
        ("field", "it uses sentinel, which is not in the interface"),
        ("varies", "the reference"),
        ("skipped", "it is skipped"),
        ("reflection", "it uses Class.getDeclaredMethods, which can tell programs apart"),
        ("frames", "it uses Throwable.getStackTrace"),
        ("path", "it uses System.getProperty"),
        ("clock", "it uses System.nanoTime"),
        ("bytecode", "the reference fails it"),
    ],
)
def test_an_invalid_test_earns_nothing_and_its_author_is_told(finished, name, reason):
    case = finished.get_case("faulty", name)
    assert not case.counts
    assert reason in case.reason and case.reason in finished.read_feedback("faulty")


def test_a_broken_test_file_gets_a_clear_message(finished):
    feedback = finished.read_feedback("broken")
    assert "(SyntaxTest.java, line 4) is malformed: the file does not compile" in feedback
    assert "package no.such does not exist" in feedback
    assert "a suite may have 1,000 tests" in feedback


def test_students_see_no_hidden_test_and_no_classmates_source(finished):
    assert finished.find_student_files("twice(40)")
    for secret in ("77001", "concealed", "unpublishedLocalVariable", "printed-by-a-program"):
        assert finished.find_student_files(secret) == []
    assert finished.find_student_files("Lab.java:10 in twice") == ["feedback/faulty.txt"]


def test_feedback_names_the_missing_member_and_both_values(finished):
    feedback = finished.read_feedback("faulty")
    assert "It lacks count," in feedback and "It lacks Box," in feedback
    assert "  expected: 2\n  actual: 3\n" in feedback


def test_a_download_runs_with_the_replay_command(finished):
    directory = finished.unpack_download("vintage", "instructor")
    for source in directory.parent.glob("[BL]*[xb].java"):  # javac finds sources by package
        (directory.parent / "lab").mkdir(exist_ok=True)
        source.move_into(directory.parent / "lab")
    process = subprocess.run(
        finished.get_case("vintage", "wrongAnswer").unit_test.command,
        shell=True,
        cwd=directory,
        env=os.environ | {"JUNIT": str(JUNIT_JAR)},
        capture_output=True,
        text=True,
    )
    assert "3 tests found" in process.stdout, process.stderr
