"""Random test files and outputs that avoid the known defects of pvcheck 0.1.6."""

from random import Random

NAMES = ["A", "B", "sum", "Sum", "R_2", "x.y", "tè"]
TEXT = ["a", "A", "ok", "x=1", ".5", "1e3", "-", "perché", "1,5", '"q"', "a#b", "[1]", "]", "nan"]
TITLES = ["first", "two words", "  padded", "a,b", 'say "hi"', "v1.2", "città", "first"]
EXIT_COMMANDS = [""] * 12 + [
    "exit 1",
    "exit 139",
    "kill -SEGV $$",
    "kill -KILL $$",
    "echo noise >&2",
]

# Echoes its stdin and arguments, then prints the output and runs the exit command of this launch.
PROGRAM = """read n < launches; echo $((n + 1)) > launches
echo given; cat
for word; do case $word in *.pvcheck.tmp) cat "$word";; *) echo "<$word>";; esac; done
cat output$n; . ./ending$n
"""


def generate_scenario(seed: int) -> tuple[dict[str, str], list[str]]:
    """Return the scenario's files by name, and its pvcheck arguments."""
    random = Random(seed)
    names = random.sample(NAMES, random.randint(1, 4))
    unordered = {name for name in names if random.random() < 0.35}
    options = [f"{name} unordered" for name in names if random.random() < 0.2]
    options += [
        f"{name} {random.choice(['', 'other '])}{'unordered' * (name in unordered)}"
        for name in names
    ]
    shared = _generate_expected_sections(random, names, unordered, 0.2)
    sections = [(".SECTIONS", options), *_generate_input_sections(random, 0.15), *shared]
    files = {"program": PROGRAM}
    flags = []
    if random.random() < 0.25:
        split_index = random.randint(0, len(sections) - 1)
        files["course.cfg"], sections = (
            _format_sections(random, sections[:split_index]),
            sections[split_index:],
        )
        flags = [random.choice(["-c", "--conf"]), "course.cfg"]
    test_count = random.randint(0, 4)
    for number in range(max(test_count, 1)):
        test_expectations = _generate_expected_sections(
            random, names, unordered, 0.6
        ) + _generate_expected_sections(random, names, unordered, 0.1)
        body = test_expectations + _generate_input_sections(random, 0.4)
        if test_count:
            sections.append((".TEST", random.sample(TITLES, random.choice([0, 1, 1, 1, 2]))))
        sections += random.sample(body, len(body)) if random.random() < 0.2 else body
        files[f"output{number}"] = _generate_output(random, shared + test_expectations, unordered)
        files[f"ending{number}"] = random.choice(EXIT_COMMANDS)
    files["pvcheck.test"] = _format_sections(random, sections)
    program = ["sh", "program", *random.sample(["x", "two words", ".FILE"], random.randint(0, 2))]
    if random.random() < 0.02:
        program = ["./absent"]
    return files, random.choice([flags + program, program + flags, [*flags, "--", *program]])


def _generate_expected_sections(random, names, unordered, probability):
    return [
        (name, [_generate_line(random, name in unordered) for _ in range(random.randint(0, 4))])
        for name in names
        if random.random() < probability
    ]


def _generate_input_sections(random, probability):
    pools = {
        ".INPUT": ["1 2", "  indented", "tab\there", "trailing  ", "é"],
        ".ARGS": [".FILE", ".FILE", " a b ", "-x", "'q'"],
        ".FILE": ["data", "  3 4"],
        ".NOTES": ["anything"],
    }
    return [
        (name, random.choices(pool, k=random.randint(0, 3)))
        for name, pool in pools.items()
        if random.random() < probability
    ]


def _generate_line(random, unordered):
    words = [_generate_word(random, unordered) for _ in range(random.randint(1, 3))]
    if unordered:  # of two spellings of one line, 0.1.6 reports either as the missing one
        return " ".join(words)
    return random.choice(["", "", " "]) + random.choice([" ", " ", "\t"]).join(words)


def _generate_word(random, unordered):
    # Unordered lines that one output could both match are paired at random by 0.1.6.
    if random.random() < 0.35:
        return random.choice([word for word in TEXT if not (unordered and word == ".5")])
    if unordered:
        return random.choice([str(random.randint(10, 13)), f"{random.randint(0, 8) / 4:.2f}"])
    if random.random() < 0.4:
        return random.choice(["0", "-0", "+7", "007", "-12", "123456789012345678901234567890"])
    magnitude = random.choice([0.01, 3, 1000, 1e12])
    return f"{random.uniform(-magnitude, magnitude):#.{random.choice([0, 1, 2, 2, 3, 6, 17])}f}"


def _mutate_word(random, word):
    """Return an alternative spelling of `word`, which may or may not match it."""
    try:
        number = float(word)
    except ValueError:
        return random.choice([word.swapcase(), word + ".", "0.5", "1000"])
    return random.choice(
        [
            *(word + digits for digits in ("0", "4", "5", "49", "51", ".0", "e0", "x")),
            *(prefix + word for prefix in ("+", "0", "-", "+0")),
            f"{number:e}",
            f"{number:.0f}",
            str(number + 0.005),
            word.replace("0.", "."),
            "inf",
        ]
    )


def _generate_output(random, expected, unordered):
    sections = {}
    for name, lines in expected:
        sections.setdefault(name, []).extend(lines)
    error_rate = random.choice([0, 0, 0.1, 0.3])
    output_sections = []
    for name, lines in sections.items():
        lines = [
            " ".join(
                _mutate_word(random, word) if random.random() < error_rate else word
                for word in line.split()
                for _ in range(random.choice([0, 2]) if random.random() < error_rate / 3 else 1)
            )
            for line in lines
            for _ in range(random.choice([0, 2]) if random.random() < error_rate / 2 else 1)
        ]
        if name in unordered or random.random() < error_rate:
            random.shuffle(lines)
        if random.random() >= error_rate / 2:
            output_sections.append((name, lines))
    output_sections += [(random.choice([*NAMES, "DEBUG"]), ["1"])] * (random.random() < 0.3)
    random.shuffle(output_sections)
    prompts = ["{}"] * 12 + ["Enter n: {}", "{} done", "n [1-5]: {}", "# {}", "[{}]"]
    return _format_sections(random, output_sections, prompts)


def _format_sections(random, sections, headers=("{}", "{}", "  {} ")):
    lines = ["ahead of the first header"] * (random.random() < 0.2)
    for name, body in sections:
        header = random.choice(headers).format(random.choice(["[{}]", "[{}]", "[ {}\t]"]))
        for line in (header.format(name), *body):
            lines += random.choice([[]] * 8 + [[""], ["# about [A]"], ["  # note"], [" \t"]])
            lines.append(line)
    newline = random.choice(["\n", "\n", "\r\n"])
    return newline.join(lines) + random.choice([newline, newline, ""])
