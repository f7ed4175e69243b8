"""Small problem packages, and classes that use them."""

from tests.classroom import write_files

# The task is to double an integer.
DOUBLING_PACKAGE = {
    "problem.yaml": "limits: {time_limit: 5}",
    "data/sample/1.in": "1\n",
    "data/sample/1.ans": "2\n",
    "data/secret/1.in": "21\n",
    "data/secret/1.ans": "42\n",
    "input_validators/validate.sh": 'read n; [ "$n" -le "${1:-100}" ] && exit 42; exit 43\n',
    "submissions/accepted/double.sh": "read n; echo $((n * 2))\n",
}

# The task is to guess the integer in the input, from 1 to 8, in four attempts.
GUESSING_PACKAGE = {
    "problem.yaml": "problem_format_version: 2025-09\ntype: interactive\nlimits: {time_limit: 0.5}",
    "data/sample/1.in": "3\n",
    "data/sample/1.ans": "",
    "data/secret/1.in": "7\n",
    "data/secret/1.ans": "",
    "input_validators/validate.sh": "read n; case $n in [1-8]) exit 42;; esac; exit 43\n",
    "output_validator/interact.sh": """read secret < "$1"
for attempt in 1 2 3 4; do
    read guess || { echo "no guess $attempt" > "$3/teammessage.txt"; exit 43; }
    case $guess in [1-8]) ;; crash) exit 1;; *) exit 43;; esac
    [ $guess = $secret ] && { echo correct; exit 42; }
    [ $guess -lt $secret ] && echo higher || echo lower
done
echo "the secret was $secret" > "$3/judgemessage.txt"
exit 43
""",
    "submissions/accepted/bisect.sh": """low=1 high=8
for attempt in 1 2 3 4; do
    guess=$(((low + high) / 2)); echo $guess; read reply
    case $reply in higher) low=$((guess + 1));; lower) high=$((guess - 1));; *) break;; esac
done
""",
}


def write_class(directory, package, class_files=None, settings=""):
    """Write `package` to problem/, omitting files whose content is None."""
    files = {f"problem/{name}": text for name, text in package.items() if text is not None}
    files["tournament.toml"] = f'kind = "kattis"\n{settings}'
    return write_files(directory, files | (class_files or {}))
