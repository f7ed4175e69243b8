"""Measure what `tournament fuzz` finds, and what it costs: python benchmarks/fuzzing.py --help

Detection: one-line mutants that pass a random 15-case suite are fuzzed from that suite. A mutant is
not equivalent if it differs from the original on held-out inputs, which the fuzzer never sees.
Cost: fuzzing a class of C programs, against a tournament with as many cases.
"""

import argparse
import os
import random
import tempfile
import time
from pathlib import Path

from classes import format_entrant_name, write_executable
from mutants.mutation import MutantRunner, list_mutations
from mutants.subjects import SUBJECTS

import tournament

SUITE_SIZE, HELD_OUT_SIZE = 15, 1000
CONFIG = 'build = "cc -w main.c -o main"\nrun = "./main"\n'
PAIRS_CONFIG = f'{CONFIG}kind = "pairs"\nreference = "instructor"\nvalidator = "validator"\n'
LIMITS = '[limits]\ntimeout = 1\n[entrants.optimized]\nbuild = "cc -w -O2 main.c -o main"\n'
VALIDATOR = """import re, sys
text = sys.stdin.read()
words = text.split()
sys.exit(not ({}))
"""
VALIDITY_RULES = {
    "statistics": (
        r'all(re.fullmatch(r"-?\d+", word) and abs(int(word)) <= 2e9 for word in words) '
        "and int(words[0]) == len(words) - 1 <= 200"
    ),
    "calculator": (
        r'all(re.fullmatch(r"-?\d{1,6}|neg|abs|sign|digits|min|max|gcd|[-+*/%<]", word) '
        'for word in words) and len(words) <= 60 and words.count("*") <= 2'
    ),
    "dates": r're.fullmatch(r"(weekday|next|previous|ordinal) [1-9]\d{0,3} \d\d? \d\d?\n", text)',
}


def find_surviving_mutants(subject, rng, directory, max_count):
    """Return a random suite, and up to `max_count` non-equivalent mutant sources that pass it."""
    source, stages = subject.path.read_text(), []
    for size in (SUITE_SIZE, HELD_OUT_SIZE):
        (stage_directory := directory / str(size)).mkdir(parents=True)
        inputs = subject.generate_inputs(rng, size)
        env = subject.prepare_environment(stage_directory)
        runner = MutantRunner(source, inputs, stage_directory, env)
        stages.append((inputs, runner, runner.run_mutant()))

    def is_stage_passed(mutation, stage):
        _, runner, originals = stage
        observations = runner.run_mutant(mutation)
        return observations is not None and all(
            observed.status >= 0
            and observed.termination is original.termination
            and observed.output.split() == original.output.split()
            for observed, original in zip(observations, originals, strict=True)
        )

    mutations, sources = list_mutations(source), {}
    for mutation in rng.sample(mutations, len(mutations)):
        if len(sources) == max_count:
            break
        if is_stage_passed(mutation, stages[0]) and not is_stage_passed(mutation, stages[1]):
            lines = source.split("\n")
            lines[mutation.line] = mutation.after
            sources[f"line {mutation.line + 1}: {mutation.after.strip()}"] = "\n".join(lines)
    return stages[0][0], sources


def write_class(directory, subject, suite, sources):
    """Write a class with `sources` by name, the original as reference, and the inputs `suite`."""
    config = CONFIG
    if rule := VALIDITY_RULES.get(subject.name):
        config = PAIRS_CONFIG
        write_executable(directory / "validator/validate.py", VALIDATOR.format(rule))
    write_executable(directory / "tournament.toml", config + LIMITS)
    original = subject.path.read_text()
    for name, source in (dict.fromkeys(("instructor", "optimized"), original) | sources).items():
        write_executable(directory / "implementations" / name / "main.c", source)
    for number, stdin in enumerate(suite):
        write_executable(directory / f"suites/instructor/{number}.in", stdin.decode())


def measure_detection(subject, root, arguments):
    rng = random.Random(arguments.seed)
    suite, mutants = find_surviving_mutants(subject, rng, root / "mutants", arguments.mutants)
    labels = {format_entrant_name(number): label for number, label in enumerate(mutants)}
    write_class(root / "class", subject, suite, {n: mutants[label] for n, label in labels.items()})
    results = tournament.fuzz(
        root / "class", out=root / "out", cases=arguments.inputs, seed=arguments.seed
    )
    failing_names = {finding.name for finding in results.fuzz.findings}
    print(
        f"{subject.name}: {results.fuzz.tested_count} inputs find "
        f"{len(failing_names & labels.keys())} of {len(labels)} mutants, with a suite of "
        f"{len(results.fuzz.suite)} cases; right programs accused: "
        f"{len(failing_names - labels.keys())}",
        flush=True,
    )
    for name in sorted(labels.keys() - failing_names):
        print(f"  missed {labels[name]}")


def measure_cost(root, arguments):
    """Time both commands from an empty cache, on a class where a third of the programs fail."""
    rng = random.Random(arguments.seed)
    subject = next(subject for subject in SUBJECTS if subject.name == "statistics")
    suite, mutants = find_surviving_mutants(subject, rng, root / "mutants", 5)
    variants = list(mutants.values())
    variants += [subject.path.read_text()] * 2 * len(variants)
    rng.shuffle(variants)
    # Identical submissions would be run only once.
    sources = {
        format_entrant_name(number): f"{variants[number % len(variants)]}/* {number} */\n"
        for number in range(arguments.programs)
    }
    write_class(root / "fuzz", subject, suite, sources)
    write_class(root / "run", subject, subject.generate_inputs(rng, arguments.cases), sources)
    commands = {
        "run": lambda: tournament.run(root / "run", out=root / "run-out"),
        "fuzz": lambda: tournament.fuzz(root / "fuzz", out=root / "out", cases=arguments.cases),
    }
    costs = {}
    for name, run_command in commands.items():
        start_time, start_cpu_seconds = time.perf_counter(), sum(os.times()[:4])
        launch_count = run_command().launches
        costs[name] = (
            time.perf_counter() - start_time,
            sum(os.times()[:4]) - start_cpu_seconds,
            launch_count,
        )
        print("{}: {:.1f} s, {:.1f} s of CPU, {} launches".format(name, *costs[name]), flush=True)
    ratios = (fuzz / run for fuzz, run in zip(costs["fuzz"], costs["run"], strict=True))
    print(
        f"{arguments.programs} programs, {arguments.cases} inputs, fuzz / run: "
        + "{:.2f} in time, {:.2f} in CPU, {:.2f} in launches".format(*ratios)
    )


def main(root):
    parser = argparse.ArgumentParser(description=__doc__)
    names = [subject.name for subject in SUBJECTS]
    parser.add_argument("--subjects", nargs="*", choices=names, default=names)
    parser.add_argument("--mutants", type=int, default=40, help="the most for each subject")
    parser.add_argument("--inputs", type=int, default=1000, help="for detection")
    parser.add_argument("--programs", type=int, default=100, help="for the cost; 0 skips it")
    parser.add_argument("--cases", type=int, default=1000, help="for the cost")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    for number, subject in enumerate(SUBJECTS):
        if subject.name in arguments.subjects:
            measure_detection(subject, root / str(number), arguments)
    if arguments.programs:
        measure_cost(root / "cost", arguments)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        main(Path(root))
