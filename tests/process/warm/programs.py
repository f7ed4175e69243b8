"""Programs that read, write and exit in different ways."""

from tests.process.warm.driver import make_python_program

ECHO = "import sys\nprint(repr(sys.stdin.read()))"


def make_wrapped_program(script, source=ECHO):
    return {"run-stdin-test": script, "main.py": source}


_WARM_SOURCES = {
    "input": "print(repr(input()))",
    "input with a prompt": "print(repr(input('n? ')))",
    "input until the end": "while True: print(repr(input()))",
    "stdin.read": ECHO,
    "lines": "import sys\nfor line in sys.stdin: print(repr(line))",
    "readline, taken early": "import sys\nget = sys.stdin.readline\nprint([get(), get(), get()])",
    "stdin.buffer": "import sys\nsys.stdout.buffer.write(sys.stdin.buffer.read())",
    "peek": "import sys\nprint(sys.stdin.buffer.peek(1), sys.stdin.read(2))",
    "open(0)": "print(repr(open(0).read()))",
    "open(0), binary": "print(open(0, 'rb').readlines())",
    "/dev/stdin": "print(repr(open('/dev/stdin').read()))",
    "os.read": "import os\nos.write(1, os.read(0, 3))",
    "fileinput": "import fileinput\nprint(list(fileinput.input()))",
    "json.load": "import json, sys\nprint(json.load(sys.stdin))",
    "csv": "import csv, sys\ncsv.writer(sys.stdout).writerows(csv.reader(sys.stdin))",
    "reconfigured": "import sys\nsys.stdin.reconfigure(newline='', encoding='latin-1')\n" + ECHO,
    "rewrapped": "import io, sys\nprint(list(io.TextIOWrapper(sys.stdin.buffer)))",
    "seeks": "import sys\nn = len(sys.stdin.read())\nsys.stdin.seek(0)\nprint(n, sys.stdin.read())",
    "size of stdin": "import os\nprint(os.fstat(0).st_size, os.stat('/dev/stdin').st_size)",
    "mmap": "import mmap\nprint(mmap.mmap(0, 0, prot=mmap.PROT_READ)[:])",
    "select": "import select\nprint(select.select([0], [], [], 0))\n" + ECHO,
    "isatty": "import sys\nprint(sys.stdin.isatty(), sys.stdout.isatty(), sys.stdout.seekable())",
    "generator": "import sys\ndef words():\n for line in sys.stdin: yield from line.split()\n"
    "them = words()\nprint(next(them, None))",
    "never reads": "print('same')",
    "silent": "pass",
    "banner": "print('welcome')\n" + ECHO,
    "flushed banner": "print('welcome', flush=True)\n" + ECHO,
    "stderr first": "import sys\nprint('note', file=sys.stderr)\n" + ECHO,
    "much output": "text = input()\nfor n in range(20000): print(n, text)",
    "stdout rewrapped": "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)\n" + ECHO,
    "stdout closed": ECHO + "\nsys.stdout.close()",
    "descriptor closed": ECHO + "\nimport os\nos.close(1)",
    "stdout captured": "import io, sys\nsys.stdout = io.StringIO()\n" + ECHO,
    "atexit": "import atexit\natexit.register(print, 'last')\n" + ECHO,
    "atexit fails": "import atexit\natexit.register(int, 'x')\n" + ECHO,
    "reads after sys.exit": "import atexit, sys\natexit.register(lambda: print(input()))\n"
    "sys.exit(3)",
    "reads in exec": "import sys\nexec('print(input())')\nsys.exit(3)",
    "os._exit": ECHO + "\nimport os\nos._exit(4)",
    "sys.exit": ECHO + "\nsys.exit(3)",
    "sys.exit with a message": ECHO + "\nsys.exit('bad')",
    **{f"sys.exit({code})": f"{ECHO}\nsys.exit({code})" for code in (None, True, -1, 256, 2.0)},
    "exit replaced in finally": ECHO + "\ntry: sys.exit(3)\nfinally: sys.exit(4)",
    "exit replaced by an error": ECHO + "\ntry: sys.exit(0)\nfinally: 1 / 0",
    "SystemExit subclass": ECHO + "\nclass Stop(SystemExit): code = 7\nraise Stop(2)",
    "SystemExit": "raise SystemExit(len(input()))",
    "exit caught": "import sys\ntry: sys.exit(len(input()))\nexcept SystemExit: print('on')",
    "exception": "print('before')\nprint(1 // len(input().strip('1 2')))",
    "excepthook": "import sys\nsys.excepthook = lambda *_: sys.exit(9)\nint(input())",
    "KeyboardInterrupt": ECHO + "\nraise KeyboardInterrupt",
    "abort": ECHO + "\nimport os\nos.abort()",
    "missing module": "import missing",
    "finally in a generator": "def g():\n try: yield\n finally: print('end')\n"
    "it = g()\nnext(it)\n" + ECHO,
    "thread": "import threading\nthreading.Thread(target=lambda: print(input())).start()",
    "deep thread": "import sys, threading\nsys.setrecursionlimit(10**6)\n"
    "threading.stack_size(64 << 20)\nf = lambda n: n and 1 + f(n - 1)\n"
    "threading.Thread(target=lambda: print(f(20000 + len(sys.stdin.read())))).start()",
    "daemon thread": "import threading, time\n"
    "threading.Thread(target=time.sleep, args=[5], daemon=True).start()\n" + ECHO,
    "recursion depth": "def f(n):\n try: return f(n + 1)\n except RecursionError: return n\n"
    "print(f(0), open(0).read(), f(0))",
    "late imports": "text = input()\nimport json, logging\nlogging.error(json.dumps(text))",
    "random, then open(0)": "import random\nprint(open(0).read(), random.randrange(1))",
    "submodule never imported": "import collections\nprint(input())\nprint(collections.abc.Set)\n"
    "import typing",
    "large local data": "import io, sys\ndef main():\n words = set(map(str, range(120_000)))\n"
    " out = io.TextIOWrapper(open(1, 'wb', closefd=False)) if input() else None\n"
    " out.write(str(len(words)))\nmain()\nprint('end')",
    "asks for a terminal": "import os, shutil\nprint(os.isatty(0), os.isatty(1), os.isatty(2))\n"
    "print(shutil.get_terminal_size(), input())",
    "seeded random": "import random\nrandom.seed(4)\nprint(input(), random.random())",
    "set order": "import sys\nprint({*'abcdef'}, hash('a'), set(sys.stdin.read()))",
    "fork": "import os\ntext = input()\nif os.fork(): os.wait()\nprint(text)",
    "subprocess": "import subprocess\nsubprocess.run(['cat'])",
    "exec": "import os\nos.execvp('cat', ['cat'])",
    "alarm": "import signal\nsignal.alarm(100)\ninput()\nprint(signal.alarm(0) > 90)",
    "signal handler": "import signal\nsignal.signal(10, lambda *_: print('got'))\n"
    "input()\nsignal.raise_signal(10)",
    "environment": "import os, sys\nprint(sorted(os.environ), sys.path, sys.argv, sys.flags)\n"
    "input()\nprint(os.listdir('/proc/self/fd'), 'sitecustomize' in sys.modules)",
    "counts launches": "import json\njson.n = getattr(json, 'n', 0) + 1\nprint(json.n, input())",
    "writes a file": "import os\nprint(os.path.exists('seen'), input())\nopen('seen', 'w').close()",
}
WARM_PROGRAMS = {name: make_python_program(source) for name, source in _WARM_SOURCES.items()} | {
    "exec in a wrapper": make_wrapped_program('#!/bin/sh\nexec python3 main.py "$@"\n'),
    "wrapper that waits": make_wrapped_program("python3 main.py", ECHO + "\nsys.exit(5)"),
    "wrapper that prepares": make_wrapped_program(
        '#!/bin/bash\n# Start it.\nset -eu\nHERE="$(cd "$(dirname "$0")" && pwd)"\n'
        'cd "$HERE" || exit 1\nMODE=x python3 -u "$HERE/main.py"\n'
    ),
    "as a module": make_wrapped_program("python3 -m main", ECHO + "\nsys.exit(6)"),
    "two wrappers": make_wrapped_program("sh inner.sh") | {"inner.sh": "python3 main.py"},
    "several modules": make_wrapped_program("python3 main.py", "import parts.echo")
    | {"parts/__init__.py": "", "parts/echo.py": ECHO},
}

COLD_PROGRAMS = {
    "holds a file open": make_python_program(
        "data = open(__file__)\n" + ECHO + "\nprint(data.read())"
    ),
    "unflushed file": make_python_program("out = open(1, 'w')\nout.write(open(0).read())"),
    "unflushed file in a cycle": make_python_program(
        "out = open(1, 'w')\ndef f(): out.write(input())\nf()"
    ),
    "own kind of stream": make_python_program(
        "import io\nclass Fast(io.IOBase):\n writable = True\nout = Fast()\n" + ECHO
    ),
    "finalizer": make_python_program(
        "class A:\n def __del__(self): print('end')\na = A()\n" + ECHO
    ),
    "time of day": make_python_program("import datetime\nstart = datetime.datetime.now()\n" + ECHO),
    "isolated": make_wrapped_program("python3 -I main.py"),
    "own search path": make_wrapped_program("PYTHONPATH=. python3 main.py"),
    "longer search path": make_wrapped_program("PYTHONPATH=$PYTHONPATH:lib python3 main.py"),
    "random hash seed": make_wrapped_program("PYTHONHASHSEED=random python3 main.py"),
    "pipeline before": make_wrapped_program("tr 1 9 | python3 main.py"),
    "pipeline after": make_wrapped_program("python3 main.py | tr 1 9"),
    "command before": make_wrapped_program("read first\npython3 main.py"),
    "command after": make_wrapped_program("python3 main.py\necho done"),
    "output before": make_wrapped_program("pwd\npython3 main.py"),
    "redirected": make_wrapped_program("python3 main.py 2>&1"),
    "signal behind a wrapper": make_wrapped_program("python3 main.py", "import os\nos.abort()"),
    "not Python": make_wrapped_program("cat"),
}
