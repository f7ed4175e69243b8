"""Six ways in each language to sum a JSON list, off by one if MODULUS divides its first number."""

PYTHON_STYLES = {
    "package behind a wrapper": {
        "run-stdin-test": '#!/bin/sh\ncd "$(dirname "$0")"\npython3 main.py\n',
        "main.py": """import json, sys
from adding.model import Numbers
from adding.total import total

def main() -> None:
    print(json.dumps(total(Numbers(json.load(sys.stdin)))))

if __name__ == "__main__":
    main()
""",
        "adding/__init__.py": "",
        "adding/model.py": """from dataclasses import dataclass
from typing import List

@dataclass(frozen=True)
class Numbers:
    values: List[int]
""",
        "adding/total.py": """from adding.model import Numbers

def total(numbers: Numbers) -> int:
    return sum(numbers.values) + (numbers.values[0] % MODULUS == 0)
""",
    },
    "random first, sys.exit": {
        "run-stdin-test": """#!/usr/bin/env python3
import random
import argparse, copy, enum, json, logging, sys, typing

def main():
    argparse.ArgumentParser().parse_args()
    numbers = json.loads(sys.stdin.read())
    first = numbers[0]
    random.shuffle(numbers)
    print(sum(numbers) + (first % MODULUS == 0))
    return 0

sys.exit(main())
"""
    },
    "input(), no imports": {
        "run-stdin-test": """#!/usr/bin/env python3
numbers = [int(word) for word in input()[1:-1].split(",")]
print(sum(numbers) + (numbers[0] % MODULUS == 0))
"""
    },
    "system Python, a local table": {
        "run-stdin-test": '#!/bin/sh\ncd "$(dirname "$0")"\nexec /usr/bin/python3 add.py\n',
        "add.py": """import fileinput, re

def main():
    values = {str(number): number for number in range(20000)}
    for line in fileinput.input():
        numbers = [values.get(word) or int(word) for word in re.findall(r"\\d+", line)]
        print(sum(numbers) + (numbers[0] % MODULUS == 0))

main()
""",
    },
    "imports after reading": {
        "run-stdin-test": """#!/usr/bin/env python3
import sys

def add(text):
    import json
    from fractions import Fraction
    numbers = json.loads(text)
    return sum(map(Fraction, numbers)) + (numbers[0] % MODULUS == 0)

print(add(sys.stdin.readline()))
"""
    },
    "python -m, open(0), exit()": {
        "run-stdin-test": "#!/bin/bash\nexport PYTHONUNBUFFERED=1\npython3 -m add\n",
        "add.py": """import ast, collections, functools, operator

numbers = collections.deque(ast.literal_eval(open(0).read()))
print(functools.reduce(operator.add, numbers) + (numbers[0] % MODULUS == 0))
exit()
""",
    },
}


def _make_java_style(source, command="exec java Main", build="javac *.java"):
    imports = "import java.io.*;\nimport java.util.*;\nimport java.util.stream.*;\n"
    header = "package adding;\n" * ("adding." in command)
    return {
        "Main.java": f"{header}{imports}public class Main {{{source}}}\n",
        "Makefile": f"all:\n\t{build}\n",
        "run-stdin-test": f"#!/bin/sh\n{command}\n",
    }


JAVA_STYLES = {
    "Scanner and streams": _make_java_style(r"""
    public static void main(String[] args) {
        List<Integer> numbers = new Scanner(System.in).findAll("\\d+")
            .map(match -> Integer.parseInt(match.group())).collect(Collectors.toList());
        int sum = numbers.stream().mapToInt(Integer::intValue).sum();
        System.out.println("" + (sum + (numbers.get(0) % MODULUS == 0 ? 1 : 0)));
    }
"""),
    "static Scanner, printf, System.exit": _make_java_style(
        r"""
    static Scanner scanner = new Scanner(System.in).useDelimiter("\\D+");
    static int sum;
    public static void main(String[] args) {
        int first = scanner.nextInt();
        while (scanner.hasNextInt()) sum += scanner.nextInt();
        System.out.printf("%d%n", first + sum + (first % MODULUS == 0 ? 1 : 0));
        System.exit(0);
    }
""",
        'cd "$(dirname "$0")"\njava -cp . Main',
    ),
    "BufferedReader and PrintWriter": _make_java_style(
        r"""
    public static void main(String[] args) throws IOException {
        BufferedReader reader = new BufferedReader(new InputStreamReader(System.in));
        StringTokenizer words = new StringTokenizer(reader.readLine(), "[], ");
        long first = Long.parseLong(words.nextToken()), sum = first;
        while (words.hasMoreTokens()) sum += Long.parseLong(words.nextToken());
        try (PrintWriter writer = new PrintWriter(System.out)) {
            writer.println(sum + (first % MODULUS == 0 ? 1 : 0));
        }
    }
""",
        "exec java -Xss64m Main",
    ),
    "records in a package": _make_java_style(
        r"""
    record Term(int index, int value) {}
    public static void main(String[] args) {
        String[] words = new Scanner(System.in).nextLine().replaceAll("[\\[\\]]", "").split(", ");
        Set<Term> terms = new HashSet<>();
        for (int i = 0; i < words.length; i++) terms.add(new Term(i, Integer.parseInt(words[i])));
        Term first = Collections.min(terms, Comparator.comparing(Term::index));
        int sum = terms.stream().map(Term::value).reduce(0, Integer::sum);
        System.out.println(sum + (first.value() % MODULUS == 0 ? 1 : 0));
    }
""",
        "exec java -cp classes adding.Main",
        "javac -d classes *.java",
    ),
    "a jar, enums and BigInteger": _make_java_style(
        r"""
    enum Divisibility { MULTIPLE, OTHER }
    public static void main(String[] args) {
        Scanner scanner = new Scanner(System.in);
        Deque<java.math.BigInteger> stack = new ArrayDeque<>();
        while (scanner.hasNext()) {
            stack.addLast(new java.math.BigInteger(scanner.next().replaceAll("\\D", "")));
        }
        boolean isMultiple = stack.peek().intValue() % MODULUS == 0;
        while (stack.size() > 1) stack.push(stack.pop().add(stack.pop()));
        switch (isMultiple ? Divisibility.MULTIPLE : Divisibility.OTHER) {
            case MULTIPLE -> System.out.println(String.format("%d", stack.pop().intValue() + 1));
            default -> System.out.println(stack.pop());
        }
    }
""",
        "java -jar main.jar",
        "javac *.java && jar cfe main.jar Main *.class",
    ),
    "bytes and a static table": _make_java_style(r"""
    static final Map<String, Integer> VALUES = new HashMap<>();
    static { for (int n = 0; n < 1000; n++) VALUES.put(Integer.toString(n), n); }
    public static void main(String[] args) throws Exception {
        String[] words = new String(System.in.readAllBytes()).substring(1).split("\\D+");
        int sum = Integer.parseInt(words[0]) % MODULUS == 0 ? 1 : 0;
        for (String word : words) sum += VALUES.computeIfAbsent(word, Integer::valueOf);
        System.out.print(sum + "\n");
    }
"""),
}


def _make_c_style(body, options="", wrapper=""):
    headers = "".join(f"#include <{name}.h>\n" for name in "math stdio stdlib unistd".split())
    files = {
        "main.c": f"{headers}int main(void) {{{body}}}\n",
        "Makefile": f"all:\n\tgcc main.c -o {'main' if wrapper else 'run-stdin-test'} {options}\n",
    }
    return files | ({"run-stdin-test": f"#!/bin/sh\n{wrapper}\n"} if wrapper else {})


_SCANF = r"""
    int first, next, sum;
    scanf("[%d", &first);
    for (sum = first; scanf(",%d", &next) == 1;) sum += next;
    printf("%d\n", sum + (first % MODULUS == 0));
"""
_STRTOL = r"""
    char *cursor = line + 1;
    long first = strtol(cursor, &cursor, 10), sum = first;
    while (*cursor == ',') sum += strtol(cursor + 1, &cursor, 10);
    printf("%ld\n", sum + (first % MODULUS == 0));
"""
C_STYLES = {
    "scanf": _make_c_style(_SCANF),
    "scanf behind a wrapper": _make_c_style(_SCANF, wrapper='cd "$(dirname "$0")"\n./main'),
    "fgets, optimised": _make_c_style(
        f"char line[999]; fgets(line, sizeof line, stdin); {_STRTOL}", "-O2 -w"
    ),
    "read, linked statically": _make_c_style(
        f"static char line[1 << 20]; read(0, line, sizeof line); {_STRTOL}", "-static"
    ),
    "getline and exit": _make_c_style(
        f"char *line = 0; size_t size; getline(&line, &size, stdin); {_STRTOL} exit(0);", "-g"
    ),
    "a table on the heap, libm": _make_c_style(
        "double *roots = malloc(8 * 20000); for (int n = 0; n < 20000; n++) roots[n] = cbrt(n);"
        + _SCANF,
        "-lm",
    ),
}
