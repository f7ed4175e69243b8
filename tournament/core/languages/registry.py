"""The language registry. To support a language, add one entry; `Language` describes the fields."""

import shlex

from tournament.core.languages import build_tools, jvm, projects
from tournament.core.languages.language import (
    CommandWrapper,
    DefaultCommands,
    Language,
    ProbeProgram,
    ProjectType,
    ToolchainHome,
)
from tournament.core.stderr.symptom import StderrSymptom

_C_MAIN_PATTERN = r"(?:^|\b(?:int|void|auto|signed|int32_t)\s+)main\s*\("
_JVM_PROJECTS = (
    ProjectType("pom.xml", jvm.infer_maven_commands),
    ProjectType(
        "build.gradle build.gradle.kts settings.gradle settings.gradle.kts",
        jvm.infer_gradle_commands,
    ),
)
# Node queues writes to a full pipe, and process.exit discards the queue. Writes to a file block.
_NODE_BLOCKING_OUTPUT = """\
for (const name of ["stdout", "stderr"]) {
  const descriptor = Object.getOwnPropertyDescriptor(process, name);
  let stream;
  const get = () => {
    if (!stream) (stream = descriptor.get.call(process))._handle?.setBlocking?.(true);
    return stream;
  };
  Object.defineProperty(process, name, { ...descriptor, get });
}
"""
_NODE_COMMANDS = DefaultCommands(
    "js mjs cjs",
    None,
    "node {entry_file}",
    entry_stems="main index",
    projects=(ProjectType("package.json", projects.infer_npm_commands),),
)

LANGUAGES = (
    Language(
        "C",
        source_extensions="c h",
        loaded_extensions="so dll dylib",
        compiled_extensions="c h o a",
        commands="cc clang gcc",
        compiler_pattern=r"g?cc|clang",
        default_commands=DefaultCommands(
            "c",
            "gcc -O2{include_options} {sources} -o {executable} -lm",
            "./{executable}",
            _C_MAIN_PATTERN,
            requires_main=True,
            has_unique_main=True,
            header_extensions="h",
        ),
        artifact_patterns="*.o *.obj *.exe *.pdb *.dsym/ *.sln *.vcxproj* *.cbp *.xcodeproj/ "
        "cmake-build-*/ cmakefiles/",
        probes=(
            ProbeProgram(
                "C",
                "cc",
                "main.c",
                "cc main.c -o main",
                "./main",
                build_tools.C_ECHO_SOURCE,
            ),
        ),
        etc_patterns="clang*",
        library_path_pattern=r"sanitizer|/asan|vg_replace|sysdeps/|/csu/",
    ),
    Language(
        "C++",
        source_extensions="cc cpp cxx hpp",
        compiled_extensions="cc cpp cxx hh hpp",
        commands="c++ clang++ g++",
        compiler_pattern=r"[gc]\+\+|clang\+\+",
        default_commands=DefaultCommands(
            "cc cpp cxx c++",
            "g++ -O2 -std=gnu++23{include_options} {sources} -o {executable}",
            "./{executable}",
            _C_MAIN_PATTERN,
            requires_main=True,
            has_unique_main=True,
            linked_extensions="c",
            header_extensions="h hh hpp hxx",
        ),
        probes=(
            ProbeProgram(
                "C++",
                "c++",
                "main.cpp",
                "c++ main.cpp -o main",
                "./main",
                "#include <iostream>\nint main() { std::cout << std::cin.rdbuf(); }",
            ),
        ),
        exception_pattern=(
            r"std::(?:bad_alloc|out_of_range|invalid_argument|length_error|runtime_error"
            r"|logic_error)"
        ),
    ),
    Language(
        "Java",
        source_extensions="java",
        loaded_extensions="java class jar",
        commands="java javac",
        compiler_pattern=r"javac",
        artifact_patterns="*.class *.iml *.ctxt package.bluej nbproject/ target/",
        default_commands=DefaultCommands(
            "java",
            "{copy_command}javac -encoding {encoding} -d {classes_directory} -cp {class_path} "
            "{sources}",
            "java -cp {class_path} {main_class}",
            jvm.JAVA_MAIN_PATTERN,
            requires_main=True,
            header_extensions="jar",
            projects=_JVM_PROJECTS,
            get_values=jvm.get_java_values,
        ),
        probes=(
            ProbeProgram(
                "Java",
                "javac",
                "Main.java",
                "javac Main.java",
                "java Main",
                build_tools.JAVA_ECHO_SOURCE,
            ),
        ),
        etc_patterns="java* .java",
        installation_patterns="conf jmods release",
        # The first three options keep the JVM's warnings out of the program's output.
        limit_variables={
            "JAVA_TOOL_OPTIONS": "-XX:-PrintWarnings -XX:+IgnoreUnrecognizedVMOptions "
            "-Xlog:disable -Xmx{heap_mb}m -XX:InitialRAMPercentage=0 -XX:ActiveProcessorCount=2 "
            "-XX:-UsePerfData"
        },
        # A JVM ignores TMPDIR and HOME.
        workspace_variables={
            "JAVA_TOOL_OPTIONS": " -Djava.io.tmpdir='{tmp_directory}' "
            "-Duser.home='{home_directory}'"
        },
        # A compiler exits before the optimising JIT would repay its cost.
        build_variables={"JAVA_TOOL_OPTIONS": " -XX:TieredStopAtLevel=1"},
        # The main thread's stack size can be set only on the command line.
        wrapper=CommandWrapper("java", "-Xss{thread_stack_mb}m", "JAVA_TOOL_OPTIONS"),
        symptom_patterns={
            StderrSymptom.MISSING_PROGRAM: (
                r"^Error: (?:Could not find or load main class|Unable to access jarfile)"
            ),
            StderrSymptom.UNCAUGHT_EXCEPTION: r'^Exception in thread "main" ',
            StderrSymptom.ACCESS_DENIED: r"AccessDenied|UnknownHost",
            StderrSymptom.PERMISSION_DENIED: r"(?i:AccessDenied|errno=13)",
        },
        library_frame_pattern=r"at (?:java|jdk)\.",
    ),
    Language(
        "Python",
        source_extensions="py",
        loaded_extensions="py pyc pyw pth",
        ignored_names="__pycache__",
        commands="pypy3 python3",
        default_commands=DefaultCommands(
            "py",
            None,
            "python3 {script}",
            r"^if\W+__name__ *==",
            entry_stems="main __main__",
            projects=(ProjectType("requirements.txt", projects.infer_pip_commands),),
            get_values=projects.get_python_values,
        ),
        probes=(
            ProbeProgram("Python", "python3", "main.py", None, "python3 main.py", "print(input())"),
            ProbeProgram(
                "Python's multiprocessing",
                "python3",
                "main.py",
                None,
                "python3 main.py",
                "import multiprocessing\nif __name__ == '__main__':\n"
                "    with multiprocessing.Pool(2) as pool:\n"
                "        print(*pool.map(str, [input()]))",
            ),
        ),
        etc_patterns="python*",
        installation_patterns="pyvenv.cfg",
        variables={"PYTHONHASHSEED": "0"},
        workspace_variables={"PYTHONDONTWRITEBYTECODE": "1"},
        symptom_patterns={
            StderrSymptom.MISSING_PROGRAM: (
                r"^\S*(?:python|pypy)[\d.]*: can't open file '"
                r"|^\S*python[\d.]*: No module named "
            ),
            # A traceback names no function for an error that is raised before any code runs.
            StderrSymptom.LOAD_ERROR: (
                r'^  File ".*\.py", line \d+\n(?: .*\n){0,4}(?:Syntax|Indentation|Tab)Error: '
                r"|^(?:ModuleNotFound|Import)Error: (?:No module named|cannot import)"
            ),
            StderrSymptom.UNCAUGHT_EXCEPTION: r'^Traceback \(most recent call last\):\n  File "',
            StderrSymptom.SEMAPHORE_DENIED: r"\A(?=(?s:.*)SemLock\()(?=(?s:.*)PermissionError)",
            # multiprocessing puts its socket in /tmp if the path of $TMPDIR is too long for one.
            StderrSymptom.SOCKET_DIRECTORY_MISSING: (
                r"\A(?=(?s:.*)/multiprocessing/)"
                r"(?s:.*)\.bind\(address\)\n(.*\n)?FileNotFoundError"
            ),
            StderrSymptom.POOL_SOCKET: r"/multiprocessing/(forkserver|managers)\.py",
        },
        exception_pattern=r"StopIteration",
        traceback_frame_pattern=r'^ *File "([^"\n]+)", line (\d+)',
        library_path_pattern=r"/lib/python|-packages/|^<",
    ),
    Language(
        "Shell",
        source_extensions="sh",
        loaded_extensions="sh",
        commands="bash zsh",
        default_commands=DefaultCommands("sh", None, "bash {entry_file}"),
        probes=(
            ProbeProgram(
                "Shell, with /tmp", "sh", "main.sh", None, "sh main.sh", "cat >/tmp/a && cat /tmp/a"
            ),
        ),
        etc_patterns="zsh",
        symptom_patterns={
            StderrSymptom.MISSING_PROGRAM: (
                r"^(?:\S*\b(?:ba|da)?sh|\S*run-stdin-test): (?:(?:line )?\d+: )?(?:exec: )?"
                r"\.\.?/\S+: "
                r"(?:not found|No such file|Permission denied|cannot execute|Exec format error)"
                r"|^\S*sh: 0: (?:cannot|Can't) open "
            ),
            StderrSymptom.LOAD_ERROR: (
                r"^\S+: (?:line )?\d+: [Ss]yntax error(?:: \S+ unexpected| near unexpected token)"
            ),
        },
    ),
    Language(
        "JavaScript",
        source_extensions="js mjs",
        loaded_extensions="js mjs cjs node",
        loaded_names="package.json",
        dependency_directories="node_modules",
        artifact_patterns="dist/",
        commands="node npm",
        default_commands=_NODE_COMMANDS,
        probes=(
            ProbeProgram(
                "Node",
                "node",
                "main.js",
                None,
                "node main.js",
                build_tools.NODE_ECHO_SOURCE,
            ),
        ),
        limit_variables={
            "NODE_OPTIONS": "--max-old-space-size={heap_mb} --max-semi-space-size={nursery_mb}"
        },
        workspace_variables={
            "NODE_OPTIONS": ' --require "{support_directory}/blocking-output.cjs"'
        },
        support_files={"blocking-output.cjs": _NODE_BLOCKING_OUTPUT},
        wrapper=CommandWrapper("node", "--stack-size={guarded_stack_kb}"),
        symptom_patterns={
            StderrSymptom.MISSING_PROGRAM: r"^Error: Cannot find module '/",
            StderrSymptom.UNCAUGHT_EXCEPTION: r"^Node\.js v\d",
        },
        library_frame_pattern=r"at .*node:",
    ),
    Language(
        "Go",
        source_extensions="go",
        loaded_extensions="go",
        loaded_names="go.mod",
        commands="go",
        default_commands=DefaultCommands(
            "go",
            "go build -o {executable} {sources}",
            "./{executable}",
            r"^func main\(",
            requires_main=True,
            has_unique_main=True,
            projects=(ProjectType("go.mod", projects.infer_go_module_commands),),
        ),
        compiler_pattern=r"go +(run|build)",
        probes=(
            ProbeProgram(
                "Go",
                "go",
                "main.go",
                "go build -o main main.go",
                "./main",
                build_tools.GO_ECHO_SOURCE,
            ),
        ),
        install_directories="/usr/local/go/bin",
        installation_patterns="pkg src go.env VERSION",
        installation_marker="pkg/tool",
        variables={"GOMAXPROCS": "2"},  # the default, one thread per core, exceeds the limits
        limit_variables={"GOMEMLIMIT": "{heap_mb}MiB"},  # a soft limit, at which it collects
        symptom_patterns={
            StderrSymptom.UNCAUGHT_EXCEPTION: r"^goroutine \d+ \[running\]",
        },
        library_path_pattern=r"/runtime/",
    ),
    Language(
        "Rust",
        source_extensions="rs",
        loaded_extensions="rs",
        loaded_names="cargo.toml",
        commands="cargo rustc",
        default_commands=DefaultCommands(
            "rs",
            "rustc -O --edition 2021 --crate-name main {entry_file} -o {executable}",
            "./{executable}",
            r"\bfn main\s*\(",
            requires_main=True,
            projects=(ProjectType("Cargo.toml", projects.infer_cargo_commands),),
        ),
        compiler_pattern=r"cargo|rustc",
        probes=(
            ProbeProgram(
                "Rust",
                "rustc",
                "main.rs",
                "rustc main.rs",
                "./main",
                build_tools.RUST_ECHO_SOURCE,
            ),
        ),
        install_directories="~/.cargo/bin",
        toolchain_home=ToolchainHome(
            command="rustup",
            variable="RUSTUP_HOME",
            default_directory="~/.rustup",
            readable_patterns="settings.toml toolchains",
            fingerprint_patterns="settings.toml toolchains/*/bin/*",
        ),
        limit_variables={"RUST_MIN_STACK": "{stack_bytes}"},  # of threads other than the first
        workspace_variables={"CARGO_BUILD_JOBS": "2"},
        symptom_patterns={
            StderrSymptom.UNCAUGHT_EXCEPTION: r"^thread 'main'.* panicked at ",
            StderrSymptom.STACK_OVERFLOW: r"overflowed its stack",
        },
        library_path_pattern=r"/rustc/",
    ),
    Language(
        "Haskell",
        source_extensions="hs",
        loaded_extensions="hs",
        commands="cabal ghc runghc runhaskell stack",
        default_commands=DefaultCommands(
            "hs",
            'ghc -O -outputdir "$TMPDIR" -isrc -i{entry_directory} {entry_file} -o {executable}',
            "./{executable}",
            r"^main\b",
        ),
        compiler_pattern=r"cabal|ghc|stack +(run|build)",
        probes=(
            ProbeProgram(
                "Haskell", "ghc", "Main.hs", "ghc Main.hs -o main", "./main", "main = interact id"
            ),
        ),
        install_directories="~/.ghcup/bin",
        etc_patterns="ghc*",
    ),
    Language(
        "OCaml",
        source_extensions="ml",
        compiled_extensions="ml mli",
        commands="dune ocaml ocamlc ocamlfind ocamlopt",
        default_commands=DefaultCommands(
            "ml",
            "ocamlopt -I +str -I {entry_directory} str.cmxa $(ocamldep -sort {sources}) "
            "-o {executable}",
            "./{executable}",
            r"^let (?:\(\)|_) *=",
            linked_extensions="mli",
        ),
        artifact_patterns="_build/",
        compiler_pattern=r"dune|ocaml(c|opt|find|build)",
        probes=(
            ProbeProgram(
                "OCaml",
                "ocamlopt",
                "main.ml",
                "ocamlopt main.ml -o main",
                "./main",
                "let () = print_endline (read_line ())",
            ),
        ),
        install_directories="~/.opam/default/bin",
        etc_patterns="ocaml*",
    ),
    Language(
        "Racket",
        source_extensions="rkt scm",
        loaded_extensions="rkt scm zo",
        commands="racket raco",
        default_commands=DefaultCommands("rkt", "raco make {entry_file}", "racket {entry_file}"),
        compiler_pattern=r"raco",
        probes=(
            ProbeProgram(
                "Racket",
                "racket",
                "main.rkt",
                "raco make main.rkt",
                "racket main.rkt",
                "#lang racket/base\n(displayln (read-line))",
            ),
        ),
        etc_patterns="racket",
        installation_patterns="collects etc/racket etc/config.rktd",
    ),
    Language(
        "Ruby",
        source_extensions="rb",
        loaded_extensions="rb",
        commands="ruby",
        default_commands=DefaultCommands("rb", None, "ruby {entry_file}"),
        probes=(ProbeProgram("Ruby", "ruby", "main.rb", None, "ruby main.rb", "puts gets"),),
        limit_variables={"RUBY_THREAD_VM_STACK_SIZE": "{stack_bytes}"},
        symptom_patterns={
            StderrSymptom.MISSING_PROGRAM: r"^ruby: .*\(LoadError\)",
            StderrSymptom.STACK_OVERFLOW: r"stack level",
        },
    ),
    Language(
        "Standard ML",
        source_extensions="sml",
        compiled_extensions="sml",
        commands="ml-build mlton poly polyc sml",
        default_commands=DefaultCommands(
            "sml", "polyc {entry_file} -o {executable}", "./{executable}", r"^fun main\b"
        ),
        compiler_pattern=r"ml-build|mlton|polyc|CM\.make",
        probes=(
            ProbeProgram(
                "SML/NJ",
                "sml",
                "main.sml",
                "sml main.sml",
                "sml @SMLload=main",
                "fun main _ = (print (TextIO.inputAll TextIO.stdIn); OS.Process.success);\n"
                'val () = SMLofNJ.exportFn ("main", main);',
            ),
            ProbeProgram(
                "Poly/ML",
                "polyc",
                "main.sml",
                "polyc main.sml -o main",
                "./main",
                "fun main () = print (TextIO.inputAll TextIO.stdIn);",
            ),
        ),
    ),
    Language(
        "Perl",
        source_extensions="pl",
        loaded_extensions="pl pm",
        commands="perl",
        default_commands=DefaultCommands("pl", None, "perl {entry_file}"),
        probes=(
            ProbeProgram("Perl", "perl", "main.pl", None, "perl main.pl", "print scalar <STDIN>;"),
        ),
        etc_patterns="perl",
        symptom_patterns={StderrSymptom.MISSING_PROGRAM: r"^Can't open perl script"},
    ),
    Language(
        "PHP",
        source_extensions="php",
        loaded_extensions="php",
        commands="php",
        default_commands=DefaultCommands("php", None, "php {entry_file}"),
        probes=(
            ProbeProgram(
                "PHP", "php", "main.php", None, "php main.php", "<?php echo fgets(STDIN);"
            ),
        ),
        etc_patterns="php*",
    ),
    Language(
        "Lua",
        source_extensions="lua",
        loaded_extensions="lua",
        commands="lua",
        default_commands=DefaultCommands("lua", None, "lua {entry_file}"),
        probes=(ProbeProgram("Lua", "lua", "main.lua", None, "lua main.lua", "print(io.read())"),),
    ),
    Language(
        "R",
        source_extensions="r",
        loaded_extensions="r",
        commands="Rscript",
        default_commands=DefaultCommands("r", None, "Rscript {entry_file}"),
        probes=(
            ProbeProgram(
                "R", "Rscript", "main.R", None, "Rscript main.R", 'writeLines(readLines("stdin"))'
            ),
        ),
        etc_patterns="R",
    ),
    Language(
        "Julia",
        source_extensions="jl",
        loaded_extensions="jl",
        commands="julia",
        default_commands=DefaultCommands("jl", None, "julia {entry_file}"),
        probes=(
            ProbeProgram("Julia", "julia", "main.jl", None, "julia main.jl", "println(readline())"),
        ),
        etc_patterns="julia",
    ),
    Language(
        "Lisp",
        source_extensions="lisp",
        commands="sbcl",
        default_commands=DefaultCommands("lisp", None, "sbcl --script {entry_file}"),
        probes=(
            ProbeProgram(
                "Lisp", "sbcl", "main.lisp", None, "sbcl --script main.lisp", "(princ (read-line))"
            ),
        ),
        etc_patterns="sbclrc common-lisp",
    ),
    Language(
        "TypeScript",
        source_extensions="ts",
        loaded_extensions="ts",
        commands="tsc",
        default_commands=_NODE_COMMANDS._replace(extensions="ts mts"),
        compiler_pattern=r"tsc",
    ),
    Language(
        "Kotlin",
        runtime="Java",
        source_extensions="kt",
        compiled_extensions="kt",
        commands="kotlin kotlinc",
        default_commands=DefaultCommands(
            "kt",
            "kotlinc {sources} -include-runtime -d .program.jar",
            "java -cp .program.jar {main_class}",
            r"\bfun main\s*\(",
            requires_main=True,
            projects=_JVM_PROJECTS,
            get_values=lambda program: {"main_class": shlex.quote(jvm.find_main_class(program))},
        ),
        compiler_pattern=r"kotlinc",
        library_frame_pattern=r"at kotlin\.",
    ),
    Language(
        "Scala",
        runtime="Java",
        source_extensions="scala",
        compiled_extensions="scala",
        commands="scala",
        compiler_pattern=r"sbt|scalac",
        etc_patterns="scala*",
        library_frame_pattern=r"at scala\.",
    ),
    Language("Clojure", runtime="Java", source_extensions="clj"),
    Language("Groovy", runtime="Java", etc_patterns="groovy"),
    Language(
        ".NET",
        source_extensions="cs fs",
        compiled_extensions="cs",
        commands="dotnet mono",
        compiler_pattern=r"dotnet",
        etc_patterns="mono dotnet",
    ),
    Language(
        "Swift",
        source_extensions="swift",
        compiled_extensions="swift",
        commands="swift swiftc",
        compiler_pattern=r"swiftc?",
    ),
    Language("Zig", source_extensions="zig", compiled_extensions="zig", compiler_pattern=r"zig"),
    Language("Assembly", source_extensions="asm s", compiled_extensions="s"),
    Language("Pascal", source_extensions="pas", etc_patterns="fpc*"),
    Language("Prolog", commands="swipl"),
    Language("Ada", source_extensions="adb"),
    Language("AWK", source_extensions="awk"),
    Language("D", source_extensions="d"),
    Language("Dart", source_extensions="dart"),
    Language("Elixir", source_extensions="ex exs"),
    Language("Erlang", source_extensions="erl"),
    Language("Fortran", source_extensions="f90"),
    Language("MATLAB", source_extensions="m"),
    Language("Nim", source_extensions="nim"),
    *build_tools.BUILD_TOOLS,
)
