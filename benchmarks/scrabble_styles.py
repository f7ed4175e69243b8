"""Six ways to write a Scrabble entrant in Python. CHECKER stands for student_checker.py."""

SCRABBLE_STYLES = {
    "script with a global word set": {
        "run-stdin-test": """#!/usr/bin/env python3
import os, sys
CHECKER
with open(os.environ["TOURNAMENT_WORDS"]) as file:
    WORDS = set(file.read().split())
print_answers(sys.stdin.read(), WORDS)
"""
    },
    "system Python, own words in a local": {
        "run-stdin-test": '#!/bin/sh\ncd "$(dirname "$0")"\n'
        "exec /usr/bin/python3 checker.py words.txt\n",
        "words.txt": "",
        "checker.py": """import sys
CHECKER
def main():
    with open(sys.argv[1]) as file:
        words = {line.strip() for line in file}
    print_answers(sys.stdin.read(), words)

main()
""",
    },
    "random and logging first, sys.exit": {
        "run-stdin-test": "#!/bin/bash\nset -e\npython3 main.py\n",
        "main.py": """import random
import argparse, collections, logging, os, sys
CHECKER
def main():
    argparse.ArgumentParser().parse_args()
    words = frozenset(open(os.environ["TOURNAMENT_WORDS"]).read().split())
    print_answers("".join(sys.stdin), words)
    return 0

sys.exit(main())
""",
    },
    "package with a class, input()": {
        "run-stdin-test": "#!/bin/sh\nexec python3 -m game\n",
        "game/__init__.py": "",
        "game/scoring.py": "CHECKER\n",
        "game/__main__.py": """import os
from dataclasses import dataclass
from pathlib import Path
from game.scoring import print_answers

@dataclass
class Game:
    words: dict

    def play(self):
        lines = []
        while True:
            try:
                lines.append(input())
            except EOFError:
                return print_answers("\\n".join(lines), self.words)

Game(dict.fromkeys(Path(os.environ["TOURNAMENT_WORDS"]).read_text().split())).play()
""",
    },
    "open(0), a sorted list, os._exit": {
        "run-stdin-test": """#!/usr/bin/python3
import bisect, os, sys
CHECKER
class Words(list):
    def __contains__(self, word):
        index = bisect.bisect_left(self, word)
        return self[index : index + 1] == [word]

words = Words(sorted(open(os.environ["TOURNAMENT_WORDS"]).read().split()))
print_answers(open(0).read(), words)
sys.stdout.flush()
os._exit(0)
"""
    },
    "reads stdin before the words": {
        "run-stdin-test": """#!/usr/bin/env python3
import os, sys
CHECKER
def main():
    text = sys.stdin.read()
    with open(os.environ["TOURNAMENT_WORDS"]) as file:
        print_answers(text, set(file.read().split()))

main()
"""
    },
}
