"""Default commands for Java: plain sources, Maven and Gradle."""

import posixpath
import re
import shlex

from tournament.core.languages.source_tree import (
    ProgramCommands,
    SourceProgram,
    get_stem,
    list_directories,
)

JAVA_MAIN_PATTERN = r"\bvoid\s+main\s*\("
_CLASSES_DIRECTORY = ".classes"
_LIBRARY_DIRECTORY = ".libraries"
_PACKAGE = re.compile(r"^[ \t]*package\s+([\w.]+)", re.MULTILINE)
_JAVA_TOKEN = re.compile(
    rf"[{{}}]|(?<![.\w])(?:class|interface|enum|record)\s+([\w$]+)|{JAVA_MAIN_PATTERN}"
)
_GRADLE_DEPENDENCY = re.compile(
    r"^[ \t]*(?:implementation|api|compile(?:Only)?|runtimeOnly|annotationProcessor)\b"
    r"|\{\s*(?:implementation|api)\b",
    re.MULTILINE,
)
# Copies each project's classes and runtime dependencies to where the run command expects them.
_GRADLE_INIT_SCRIPT = (
    'allprojects { p -> p.plugins.withId("java") { p.task("exportRuntime", type: Copy) { '
    f'into "$p.rootDir/{_CLASSES_DIRECTORY}"; duplicatesStrategy = "exclude"; '
    "from p.sourceSets.main.runtimeClasspath } } }"
)


def get_java_values(program: SourceProgram) -> dict[str, str]:
    """Return the template values for `javac` and `java`."""
    tree, entry_file, sources = program
    main_class = find_main_class(program)
    words = [shlex.quote(f"./{name}") for name in sources if get_stem(name) != "module-info"]
    copy_command = ""
    # A course system renames uploads, but javac requires a public class's file to have its name.
    public_name = main_class.rpartition(".")[2].partition("$")[0]
    if public_name not in map(get_stem, sources):
        renamed_path = f'"$TMPDIR"/{shlex.quote(f"{public_name}.java")}'
        words[words.index(shlex.quote(f"./{entry_file}"))] = renamed_path
        copy_command = f"cp {shlex.quote(f'./{entry_file}')} {renamed_path} && "
    class_path = [
        _CLASSES_DIRECTORY,
        *(path for path in ["src/main/resources"] if any(n.startswith(path) for n in tree.paths)),
        *(f"{directory or '.'}/*" for directory in list_directories(tree.select_files("jar"))),
    ]
    is_utf8 = not any("\ufffd" in tree.read_text(name) for name in sources)
    return {
        "copy_command": copy_command,
        "sources": " ".join(words),
        "encoding": "UTF-8" if is_utf8 else "ISO-8859-1",
        "classes_directory": _CLASSES_DIRECTORY,
        "class_path": shlex.quote(":".join(class_path)),
        "main_class": shlex.quote(main_class),
    }


def find_main_class(program: SourceProgram) -> str:
    """Return the binary name of the class that declares `main` in `program.entry_file`."""
    code = program.tree.read_code(program.entry_file)
    # A file that declares no class around `main` is a class named after the file.
    class_name = get_stem(program.entry_file)
    if program.entry_file.endswith(".kt"):
        class_name = f"{class_name[:1].upper()}{class_name[1:]}Kt"
    scopes: list[str] = []
    declared_name = ""
    for token in _JAVA_TOKEN.finditer(code):
        if token[1]:
            declared_name = token[1]
        elif token[0] == "{":
            scopes.append(declared_name)
            declared_name = ""
        elif token[0] == "}":
            del scopes[-1:]
        else:
            class_name = "$".join(filter(None, scopes)) or class_name
            break
    package = _PACKAGE.search(code)
    return f"{package[1]}.{class_name}" if package else class_name


def infer_maven_commands(program: SourceProgram) -> ProgramCommands | None:
    """Return None for Java without runtime dependencies: `javac` needs no network, unlike Maven."""
    manifests = [name for name in program.tree.paths if posixpath.basename(name) == "pom.xml"]
    if _is_java(program) and all(
        "<scope>test</scope>" in dependency.partition("</dependency>")[0]
        for name in manifests
        for dependency in program.tree.read_text(name).split("<dependency>")[1:]
    ):
        return None
    directories = list_directories(manifests)
    class_directories = [posixpath.join(directory, "target/classes") for directory in directories]
    return ProgramCommands(
        f"rm -rf {shlex.join(f'./{directory}' for directory in class_directories)} && "
        f"mvn -B -q {'compile' if len(manifests) == 1 else 'package'} -Dmaven.test.skip "
        "dependency:copy-dependencies -DincludeScope=runtime "
        f'-DoutputDirectory="$PWD/{_LIBRARY_DIRECTORY}"',
        _build_run_command(program, [*class_directories, f"{_LIBRARY_DIRECTORY}/*"]),
    )


def infer_gradle_commands(program: SourceProgram) -> ProgramCommands | None:
    """Return None for Java without runtime dependencies, which `javac` builds sooner."""
    if _is_java(program) and not any(
        _GRADLE_DEPENDENCY.search(program.tree.read_text(name))
        for name in program.tree.select_files("gradle gradle.kts")
    ):
        return None
    return ProgramCommands(
        f'echo {shlex.quote(_GRADLE_INIT_SCRIPT)} > "$TMPDIR/init.gradle" && '
        'gradle --no-daemon -q -I "$TMPDIR/init.gradle" exportRuntime',
        _build_run_command(program, [_CLASSES_DIRECTORY, f"{_CLASSES_DIRECTORY}/*"]),
    )


def _is_java(program: SourceProgram) -> bool:
    return not program.tree.select_files("kt scala groovy")


def _build_run_command(program: SourceProgram, class_path: list[str]) -> str:
    return shlex.join(["java", "-cp", ":".join(class_path), find_main_class(program)])
