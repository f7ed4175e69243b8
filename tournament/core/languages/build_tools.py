"""The registry's entries for build tools and package managers. No probe downloads anything."""

from tournament.core.languages.language import CommandWrapper, Language, ProbeProgram
from tournament.core.stderr.symptom import StderrSymptom

C_ECHO_SOURCE = (
    "#include <stdio.h>\nint main(void) { char s[9]; fputs(fgets(s, 9, stdin), stdout); }"
)
JAVA_ECHO_SOURCE = (
    "class Main { public static void main(String[] args) {\n"
    "  System.out.println(new java.util.Scanner(System.in).nextLine()); } }"
)
NODE_ECHO_SOURCE = "process.stdin.pipe(process.stdout)"
GO_ECHO_SOURCE = 'package main\nimport ("io"; "os")\nfunc main() { io.Copy(os.Stdout, os.Stdin) }'
RUST_ECHO_SOURCE = (
    "fn main() { std::io::copy(&mut std::io::stdin(), &mut std::io::stdout()).unwrap(); }"
)

BUILD_TOOLS = (
    Language(
        "Make",
        loaded_extensions="mk",
        commands="make",
        compiler_pattern=r"make",
        probes=(
            ProbeProgram(
                "Make",
                "make",
                "main.in",
                "make",
                "sh main",
                "cat",
                ("Makefile", "main: main.in\n\tcp $< $@"),
            ),
        ),
    ),
    Language(
        "CMake",
        commands="cmake",
        compiler_pattern=r"cmake|ninja",
        probes=(
            ProbeProgram(
                "CMake",
                "cmake",
                "main.c",
                "cmake -S . -B build && cmake --build build",
                "build/main",
                C_ECHO_SOURCE,
                (
                    "CMakeLists.txt",
                    "cmake_minimum_required(VERSION 3.13)\n"
                    "project(probe C)\nadd_executable(main main.c)",
                ),
            ),
        ),
    ),
    Language(
        "Gradle",
        commands="gradle",
        compiler_pattern=r"gradlew?",
        probes=(
            ProbeProgram(
                "Gradle",
                "gradle",
                "Main.java",
                "gradle --no-daemon -q --offline classes",
                "java -cp build/classes/java/main Main",
                JAVA_ECHO_SOURCE,
                ("build.gradle", "plugins { id 'java' }\nsourceSets.main.java.srcDirs = ['.']"),
            ),
        ),
        download_directories=".gradle/caches/modules-2 .gradle/wrapper",
        symptom_patterns={
            # Its daemon needs loopback sockets even if nothing is downloaded.
            StderrSymptom.DOWNLOAD_FAILED: (
                r"Could not (?:GET|HEAD) 'http|at org\.gradle\.wrapper\.Download"
                r"|usable wildcard IP|Could not determine.* network interfaces"
            )
        },
    ),
    Language(
        "Maven",
        commands="mvn",
        compiler_pattern=r"mvnw?",
        probes=(
            # Every later phase would download a plugin.
            ProbeProgram(
                "Maven",
                "mvn",
                "Main.java",
                "mvn -B -q --offline validate && javac Main.java",
                "java Main",
                JAVA_ECHO_SOURCE,
                (
                    "pom.xml",
                    "<project><modelVersion>4.0.0</modelVersion><groupId>probe</groupId>"
                    "<artifactId>probe</artifactId><version>1</version></project>",
                ),
            ),
        ),
        download_directories=".m2/repository .m2/wrapper",
        etc_patterns="maven/m2.conf maven/logging maven/toolchains.xml",
        # The global settings may hold passwords, and Maven stops if it can't read them.
        support_files={"maven-settings.xml": "<settings/>"},
        wrapper=CommandWrapper(
            "mvn", "-gs {support_directory}/maven-settings.xml", replaced_file="conf/settings.xml"
        ),
        symptom_patterns={
            StderrSymptom.DOWNLOAD_FAILED: (
                r"Could not transfer (?:artifact|metadata)|No plugin found for prefix"
            )
        },
    ),
    Language(
        "Cargo",
        probes=(
            ProbeProgram(
                "Cargo",
                "cargo",
                "main.rs",
                "cargo build -q --offline",
                "target/debug/main",
                RUST_ECHO_SOURCE,
                (
                    "Cargo.toml",
                    '[package]\nname = "main"\nversion = "1.0.0"\nedition = "2021"\n'
                    '[[bin]]\nname = "main"\npath = "main.rs"',
                ),
            ),
        ),
        download_directories=".cargo/registry .cargo/git",
        offline_variables={"CARGO_NET_RETRY": "0"},
        symptom_patterns={
            StderrSymptom.DOWNLOAD_FAILED: (
                r"^ *(?:error: )?(?:download of \S+ failed|failed to (?:download|fetch) )"
            )
        },
    ),
    Language(
        "npm",
        probes=(
            ProbeProgram(
                "npm",
                "npm",
                "main.js",
                "npm install --offline --no-audit --no-fund",
                "node main.js",
                NODE_ECHO_SOURCE,
                ("package.json", "{}"),
            ),
        ),
        download_directories=".npm/_cacache",
        offline_variables={"npm_config_fetch_retries": "0"},
        symptom_patterns={
            StderrSymptom.DOWNLOAD_FAILED: (
                r"^npm (?:error|ERR!) (?:network|.*request to http\S+ failed"
                r"|code E(?:401|403|5\d\d)$)"
            )
        },
    ),
    Language(
        "pip",
        probes=(
            ProbeProgram(
                "pip",
                "python3",
                "main.py",
                'python3 -m venv "$TMPDIR/pip" && "$TMPDIR/pip/bin/pip" --version',
                "python3 main.py",
                "print(input())",
            ),
        ),
        download_directories=".cache/pip",
        offline_variables={"PIP_RETRIES": "1"},  # only a retry reports a connection error
        symptom_patterns={StderrSymptom.DOWNLOAD_FAILED: r"Retrying \(Retry\(total=0"},
    ),
    Language(
        "Go modules",
        probes=(
            ProbeProgram(
                "Go modules",
                "go",
                "main.go",
                "go build -o main .",
                "./main",
                GO_ECHO_SOURCE,
                ("go.mod", "module probe"),
            ),
        ),
        download_directories="go/pkg/mod/cache/download",
        symptom_patterns={
            StderrSymptom.DOWNLOAD_FAILED: (
                r"^(?:go|\S+\.go:\d+:\d+): .*(?:dial tcp|proxyconnect| 40[13] | 50\d )"
            )
        },
    ),
)
