"""A class for each example configuration in docs/how-to/."""

import re
from pathlib import Path

from tests.classroom import write_files

HOW_TO_DIRECTORY = Path(__file__).parents[2] / "docs/how-to"


def write_example_class(class_directory, page_name, files, block_index=0):
    """Write `files`, and a TOML block of the guide `page_name` as tournament.toml."""
    page = (HOW_TO_DIRECTORY / page_name).read_text()
    settings = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)[block_index]
    return write_files(class_directory, files | {"tournament.toml": settings})


def get_failed_verdicts(results):
    """Return {program: {"suite/title": verdict}} for every verdict other than "pass"."""
    names = [f"{case.suite}/{case.title}" for case in results.cases]
    return {
        program: {
            name: verdict for name, verdict in zip(names, row, strict=True) if verdict != "pass"
        }
        for program, *row in results.verdicts.itertuples()
    }


def write_json_class(class_directory):
    """Write a class whose task is to print each JSON array's sum and whether it is sorted."""
    run_script = "#!/bin/sh\nexec python3 ../lib/solve.py\n"
    solution_template = """import json, sys
for line in filter(str.strip, sys.stdin):
    numbers = json.loads(line)
    answer = {{"sum": sum(numbers), "sorted": {is_sorted}}}
    print(json.dumps(answer, {style}))
"""
    correct_expression = "numbers == sorted(numbers)"
    programs = {
        "instructor": (correct_expression, ""),
        "ta": (
            f"bool(numbers) and {correct_expression}",
            "sort_keys=True",
        ),  # differs on the empty array
        "indents": (correct_expression, "indent=4, sort_keys=True"),
        "prints-one": (f"1 if {correct_expression} else False", ""),
    }
    files = {}
    for name, (is_sorted, style) in programs.items():
        files[f"{name}/hw4/run"] = run_script
        files[f"{name}/lib/solve.py"] = solution_template.format(is_sorted=is_sorted, style=style)
    tests = {
        "indents/hw4/Tests/1": (
            "[2, 1]\n[1, 2]\n",
            '{"sorted":false,"sum":3}{"sum":3,"sorted":true}',
        ),
        "indents/hw4/Tests/2": ("[]\n", '{"sum": 0, "sorted": true}'),
        "indents/hw3/Tests/1": ('"another milestone"\n', "null"),
        "prints-one/hw4/Tests/1": ("[5, 4]\n", '{"sum": 9.0,\n "sorted": false}\n'),
        "prints-one/hw4/Tests/2": ("[7]\n", '{"sum": 7,\n "sorted": True}\n'),
    }
    for stem, (case_input, answer) in tests.items():
        files |= {f"{stem}-in.json": case_input, f"{stem}-out.json": answer}
    return write_example_class(class_directory, "json-tests.md", files)


def write_compiler_class(class_directory):
    """Write a class whose compilers print each line's value. `in` reads a number from stdin."""
    compiler_template = r"""#!/bin/sh
echo '#include <stdio.h>
int next(void) {{ int n; scanf("%d", &n); return n; }} int main(void) {{ char *gap = "";' > "$2"
sed -e 's,//.*,,' -e '/^ *$/d' -e 's/in/next()/g' {bug} \
    -e 's/.*/printf("%s%d", gap, &); gap = "\\n";/' "$1" >> "$2"
echo '}}' >> "$2"
"""
    check_printing_compiler = r"""#!/bin/sh
checks=$(sed -n 's/.*CHECK://p' "$1" | tr -d '\n')
echo "int printf(const char *, ...); int main(void) { printf(\"%s\", \"$checks\"); }" > "$2"
"""
    programs = {
        "instructor": compiler_template.format(bug=""),
        "adds-for-minus": compiler_template.format(bug="-e 's/-/+/'"),
        "prints-the-checks": check_printing_compiler,
    }
    files = {}
    for name, script in programs.items():
        files[f"{name}/calcc.sh"] = script
        files[f"{name}/Makefile"] = "calcc: calcc.sh\n\tcp calcc.sh calcc\n"
    files |= {
        "instructor/tests/product.calc": "6 * 7 // CHECK:42\n",
        "prints-the-checks/tests/io/minus.calc": "// INPUT_FILE:ten.ins\nin - 3\n2\n"
        "// CHECK:7\n// CHECK:2\n",
        "prints-the-checks/tests/io/ten.ins": "10",
    }
    return write_example_class(class_directory, "compiler-course.md", files)


def write_kattis_class(class_directory):
    """Write a class whose task is to print two factors of n, both above 1, or "prime".

    An answer file contains only "prime" or "composite".
    """
    validator = """import sys
input_path, answer_path, feedback = sys.argv[1:]
n, words = int(open(input_path).read()), sys.stdin.read().split()
if open(answer_path).read().strip() == "prime":
    sys.exit(42 if words == ["prime"] else 43)
a, b = map(int, words)
if a * b == n and min(a, b) > 1:
    sys.exit(42)
open(feedback + "teammessage.txt", "w").write(f"{a} times {b} will not do")
open(feedback + "judgemessage.txt", "w").write("only for the jury")
sys.exit(43)
"""
    solution_template = (
        'n = int(input())\nprint(next((f"{{d}} {{n // d}}" for d in {} if n % d == 0), "prime"))'
    )
    files = {
        "output_validator/validate.py": validator,
        "smallest.py": solution_template.format("range(2, n)"),
        "smallest-too.py": solution_template.format("range(2, n // 2 + 1)"),
        "largest.py": solution_template.format("range(n - 1, 1, -1)"),
        "from-one.py": solution_template.format("range(1, n)"),
    }
    for stem, n in {"sample/twelve": 12, "secret/square": 49, "secret/seven": 7}.items():
        files[f"suites/instructor/{stem}.in"] = f"{n}\n"
        files[f"suites/instructor/{stem}.ans"] = "prime\n" if n == 7 else "composite\n"
    return write_example_class(class_directory, "kattis-problem.md", files, block_index=1)


def write_c_lab_class(class_directory):
    """Write a class whose task is the C function `total`, which sums a list and frees it."""
    header = "struct node { int value; struct node *next; };\nlong total(struct node *);\n"
    driver = """#include <stdio.h>
#include <stdlib.h>
#include "list.h"
static struct node *list;
int main(void) {
    for (int value; scanf("%d", &value) == 1;) {
        struct node *node = malloc(sizeof *node);
        *node = (struct node){value, list};
        list = node;
    }
    printf("%ld\\n", total(list));
    list = NULL;
    fflush(stdout);
}
"""
    source = """#include <stdlib.h>
#include "list.h"
long total(struct node *list) {{
    {} sum = 0;
    for (struct node *next; list; list = next) {{ next = list->next; {} }}
    return sum;
}}
"""
    files = {
        "starter/list.h": header,
        "starter/driver.c": driver,
        "instructor/list.c": source.format("long", "sum += list->value; free(list);"),
        "leaks/list.c": source.format("long", "sum += list->value;"),
        "overflows/list.c": source.format("int", "sum += list->value; free(list);"),
        "overflows/driver.c": "int main(void) { return 0; }\n",
        "instructor/empty.in": "",
        "instructor/small.in": "1 2 3 4 5 6\n",
        "instructor/large.in": "2000000000 2000000000 1 1 1 1\n",
    }
    return write_example_class(class_directory, "c-lab.md", files)


def write_file_io_class(class_directory):
    """Write a class whose task is to write the mean of the numbers in argv[1] to argv[2].

    The program must exit with status 2 if the input file is missing.
    """
    source = """import os, sys
if not os.path.exists(sys.argv[1]):
    sys.exit({status})
marks = [float(word) for word in open(sys.argv[1]).read().split()]
print("mean", {mean}, file={where})
"""
    correct_fields = {
        "status": 2,
        "mean": "sum(marks) / len(marks)",
        "where": 'open(sys.argv[2], "w")',
    }
    programs = {
        "instructor": {},
        "seven-places": {"mean": "round(sum(marks) / len(marks), 7)"},
        "two-places": {"mean": "round(sum(marks) / len(marks), 2)", "status": 1},
        "writes-nothing": {"where": "sys.stderr"},
    }
    files = {
        f"{name}/report.py": source.format(**correct_fields | overrides)
        for name, overrides in programs.items()
    }
    files |= {
        # Stale files from the students' local testing.
        "seven-places/marks.txt": "0\n",
        "writes-nothing/report.txt": "mean 2.3333333\n",
        "instructor/tests/mean.in": "",
        "instructor/tests/mean.args": "marks.txt\r\nreport.txt\r\n",
        "instructor/tests/mean.files/marks.txt": "1 2 4\n",
        "instructor/tests/mean.outputs/report.txt": "mean 2.333333\n",
        "seven-places/missing.in": "",
        "seven-places/missing.args": "no such file\nout.txt\n",
        "seven-places/missing.status": "2\n",
    }
    return write_example_class(class_directory, "files-and-arguments.md", files)
