"""Make any build produce C and C++ executables that run under a memory checker.

The compilers are replaced on PATH, so a Makefile or a script needs no change.
"""

import shlex
import shutil
from pathlib import Path

_COMPILER_COMMANDS = "cc gcc clang c++ g++ clang++".split()
_DEBUG_OPTIONS = "-g -gdwarf-4 -O0 -w -fno-omit-frame-pointer -U_FORTIFY_SOURCE"
# Runs `$compiler`, then replaces a linked executable with a script that starts it after `$prefix`.
_COMPILE_AND_WRAP = rf"""
"$compiler" "$@" {_DEBUG_OPTIONS} $options || exit
output=a.out previous=
for argument; do
    case $argument in -c|-E|-S|-M|-MM|-r|-shared) exit;; esac
    [ "$previous" = -o ] && output=$argument
    previous=$argument
done
case $output in /*) ;; *) output=$PWD/$output;; esac
[ -f "$output" ] || exit 0
mv "$output" "$output.debug"
printf '#!/bin/sh\n%s "%s.debug" "$@"\n' "$prefix" "$output" > "$output"
chmod +x "$output"
"""

# Filling local variables with a pattern makes the output reveal an uninitialised read. GCC has that
# option from version 12. Leaks are not checked, since they never explain a wrong answer.
# On Linux, linking is three times as fast if it skips the dependencies of the sanitizers' runtime.
SANITIZER_SCRIPT = rf"""
options="-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_SANITIZE_VECTOR"
fill=-ftrivial-auto-var-init=pattern
"$compiler" $fill -### -E -x c /dev/null > /dev/null 2>&1 && options="$options $fill"
[ -d /proc/self ] && options="$options -Wl,--allow-shlib-undefined"
prefix='export ASAN_OPTIONS="$ASAN_OPTIONS detect_leaks=0 handle_abort=1 handle_sigill=1"
export UBSAN_OPTIONS="$UBSAN_OPTIONS print_stacktrace=1"
exec'
{_COMPILE_AND_WRAP}"""
# With buffered output, an uninitialised byte would be reported at exit instead of at its printf.
VALGRIND_SCRIPT = rf"""
command -v valgrind > /dev/null || exit
options=-fno-sanitize=all
command -v stdbuf > /dev/null && unbuffered="stdbuf -o0"
prefix="exec $unbuffered valgrind -q --track-origins=yes --leak-check=no --vgdb=no \
--read-inline-info=no --fullpath-after= --exit-on-first-error=yes --error-exitcode=1"
{_COMPILE_AND_WRAP}"""

TRAP_VARIABLE = "TOURNAMENT_TRAP_BYTE"
# Aborts, with a stack trace, when the program prints the byte in TRAP_VARIABLE. Needs glibc.
OUTPUT_TRAP_SCRIPT = rf"""
"$compiler" -x c -c -w -o "$TMPDIR/trap-$$.o" - <<'END_OF_SOURCE' || exit
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static ssize_t check_output(void *trap_byte, const char *data, size_t size) {{
    if (trap_byte && memchr(data, atoi(trap_byte), size)) abort();
    return size;
}}
__attribute__((constructor)) static void replace_stdout(void) {{
    cookie_io_functions_t functions = {{.write = check_output}};
    stdout = fopencookie(getenv("{TRAP_VARIABLE}"), "w", functions);
    setbuf(stdout, NULL);
}}
END_OF_SOURCE
options="-fsanitize=address -x none $TMPDIR/trap-$$.o"
prefix='ASAN_OPTIONS="$ASAN_OPTIONS detect_leaks=0 handle_abort=1" exec'
{_COMPILE_AND_WRAP}"""


def install_compiler_script(script: str, directory: str, search_path: str) -> str:
    """Write `script` under `directory` for each compiler on `search_path`. Return the new PATH."""
    wrapper_directory = Path(directory, "compiler-wrappers")
    wrapper_directory.mkdir(exist_ok=True)
    for name in _COMPILER_COMMANDS:
        if executable := shutil.which(name, path=search_path):
            path = wrapper_directory / name
            # The original PATH keeps a launcher, such as ccache, from finding this script again.
            variables = f"PATH={shlex.quote(search_path)} compiler={shlex.quote(executable)}"
            path.write_text(f"#!/bin/sh\n{variables}{script}")
            path.chmod(0o755)
    return f"{wrapper_directory}:{search_path}"
