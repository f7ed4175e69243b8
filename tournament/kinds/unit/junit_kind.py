"""The kind `junit`, for JUnit 4 and 5."""

import glob
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import override

from tournament.core.errors import UsageError
from tournament.core.kind import Resource
from tournament.kinds.unit.kind import DRIVER_VARIABLE, UnitTestKind, UnitTestSettings
from tournament.kinds.unit.layout import UnitTestNaming
from tournament.kinds.unit.protocol import DiscoveredTest
from tournament.process.javac import compile_to_jar

SYSTEM_JAR_DIRECTORY = Path("/usr/share/java")
_SYSTEM_JAR_NAMES = (
    "junit-platform-launcher junit-platform-engine junit-platform-commons junit-jupiter-api "
    "junit-jupiter-engine junit-jupiter-params junit-vintage-engine junit4 hamcrest opentest4j "
    "apiguardian-api univocity-parsers"
).split()
_LAUNCHER_JAR = re.compile(r"junit-platform-(launcher|console-standalone)")
# The optimising compiler costs a short launch more than it saves. Without the last option, an
# exception that is thrown often loses its stack trace.
_JVM_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-OmitStackTraceInFastThrow"
_COMMENT = r"//.*|/\*[\s\S]*?\*/"
_STRING = r'"{3}[\s\S]*?"{3}|"(?:\\.|[^"\\\n])*"|' + r"'(?:\\.|[^'\\\n])*'"


@dataclass(frozen=True)
class JunitSettings(UnitTestSettings):
    classpath: tuple[str, ...] = ()  # glob patterns of the course's jars


class Junit(UnitTestKind):
    name = "junit"
    settings_type = JunitSettings
    settings: JunitSettings
    naming = UnitTestNaming(
        ".java", patterns=("*Test.java", "*Tests.java", "Test*.java", "*TestCase.java")
    )
    language = "java"
    comment_prefix = "//"
    max_batch_size = 192
    token_pattern = re.compile(rf"{_COMMENT}|({_STRING}|\w+|\S)")

    @override
    def own_files(self) -> Sequence[Path]:
        return self._find_course_jars()

    @override
    def build_resources(self, search_path: str) -> Sequence[Resource]:
        if not shutil.which("javac", path=search_path):
            raise UsageError(
                "the kind junit needs a JDK: install one (Debian: default-jdk-headless), or add "
                "its bin directory to path"
            )
        classpath = tuple(map(str, self._list_classpath()))
        driver = compile_to_jar(Path(__file__).with_name("junit_driver"), search_path, classpath)
        # As resources, the course's jars reach cluster workers, and are part of the cache key.
        return [
            Resource(DRIVER_VARIABLE, "driver.jar", driver),
            *(
                Resource(f"TOURNAMENT_JAR_{index}", f"course-{index}.jar", path.read_bytes())
                for index, path in enumerate(self._find_course_jars())
            ),
        ]

    @override
    def get_driver_commands(self) -> tuple[str, str]:
        course_jars = self._find_course_jars()
        entries = [
            f"$TOURNAMENT_JAR_{course_jars.index(path)}" if path in course_jars else str(path)
            for path in self._list_classpath()
        ]
        classpath = ":".join([f"${DRIVER_VARIABLE}", *entries])
        command = f'exec java {_JVM_OPTIONS} -cp "{classpath}" tournament.junit.Driver'
        return f"{command} build", command

    @override
    def clean_source(self, text: str) -> str:
        def clean_match(match: re.Match[str]) -> str:
            return match[1] or (
                "\n\n" if match[0].count("\n") > 1 else "\n" * ("\n" in match[0]) or " "
            )

        # A run of comments and blank lines becomes at most one blank line.
        gap = rf"(?:[ \t]*(?:{_COMMENT}|\n))+"
        return re.sub(rf"({_STRING})|{gap}", clean_match, text).strip() + "\n"

    @override
    def get_qualified_name(self, test: DiscoveredTest) -> str:
        return test.title.partition(" ")[0]

    @override
    def format_command(self, test: DiscoveredTest) -> str:
        class_name = self.get_qualified_name(test).rpartition(".")[0]
        return (
            'javac -d out -cp "$JUNIT" -sourcepath ..:../src:../src/main/java '
            "$(find . -name '*.java') && java -cp \"out:src/test/resources:$JUNIT\" "
            f"org.junit.platform.console.ConsoleLauncher -c {shlex.quote(class_name)}"
        )

    def _find_course_jars(self) -> list[Path]:
        jars = []
        for pattern in self.settings.classpath:
            names = sorted(glob.glob(pattern, root_dir=self.home, recursive=True))
            if not (
                paths := [p for name in names if (p := (self.home / name).absolute()).is_file()]
            ):
                raise UsageError(f'classpath: "{pattern}" matches no file in {self.home}')
            jars += paths
        return list(dict.fromkeys(jars))

    def _list_classpath(self) -> list[Path]:
        """Return the course's and the system's jars. Whichever has the launcher comes first."""
        course_jars = self._find_course_jars()
        system_jars = [SYSTEM_JAR_DIRECTORY / f"{name}.jar" for name in _SYSTEM_JAR_NAMES]
        if any(_LAUNCHER_JAR.match(path.name) for path in course_jars):
            return [*course_jars, *filter(Path.exists, system_jars)]
        if missing_jars := [path for path in system_jars if not path.exists()]:
            raise UsageError(
                f"JUnit is not installed ({missing_jars[0]} is missing): install it (Debian: apt "
                "install junit4 junit5), or add junit-platform-console-standalone to classpath"
            )
        return [*system_jars, *course_jars]
