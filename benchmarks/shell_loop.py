"""Compare `tournament run` with `xargs -P2`, for a whole class and for each style of entrant."""

import os
import random
import resource
import shutil
import statistics
import subprocess
import time
from typing import NamedTuple

from classes import BIN, format_entrant_name, get_style_name, measure_run

from rules.lexicon import get_default_words_path

JOBS = 2
_LOOP_SECONDS_PER_STYLE = 1.0  # the loop is sampled for about this long
_INITIAL_SAMPLE_SIZE = 10


class Times(NamedTuple):
    wall_seconds: float
    cpu_seconds: float  # of all child processes


def time_action(action, *arguments, **keywords):
    """Call `action`, and return its `Times` and its result."""

    def read_clocks():
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = read_clocks()
    result = action(*arguments, **keywords)
    return Times(*(end - start for start, end in zip(before, read_clocks(), strict=True))), result


def _time_xargs(command, lines):
    argv = ["xargs", f"-P{JOBS}", "-L1", "sh", "-c", f'cd "$0" && {command} > /dev/null']
    env = {"PATH": f"{BIN}:{os.defpath}", "TOURNAMENT_WORDS": str(get_default_words_path())}
    stdin = "\n".join(lines).encode()
    return time_action(subprocess.run, argv, input=stdin, env=env, check=True)[0]


class MixedClass:
    """The class in `directory`, whose entrants cycle through `styles`."""

    def __init__(self, directory, styles, entrant_count, input_pattern):
        """Sample the shell loop, which launches each program on each `input_pattern` file."""
        self._directory, self._entrant_count = directory, entrant_count
        self._programs_by_style = {}
        for number in range(entrant_count):
            self._programs_by_style.setdefault(get_style_name(styles, number), []).append(
                directory / "implementations" / format_entrant_name(number)
            )
        inputs = sorted(directory.glob(input_pattern))
        self._loop_times_by_style = {
            style: self._time_loop(programs[:JOBS], inputs)
            for style, programs in self._programs_by_style.items()
        }
        # The reference is one more program, which the loop must run as well.
        program_count = len(list((directory / "implementations").iterdir()))
        self.loop_times = Times(
            *(
                program_count * self._compute_entrant_mean(dict(zip(styles, column, strict=False)))
                for column in zip(*self._loop_times_by_style.values(), strict=True)
            )
        )

    def report_run(self, title, output_directory, target_speedup=0):
        """Run the class, print its speed-up over the loop, and return its `Times`."""
        times, metrics = time_action(measure_run, self._directory, output_directory, "-j", JOBS)
        loop = self.loop_times
        print(
            f"{title}: loop {loop.wall_seconds:.1f} s, ours {times.wall_seconds:.1f} s: "
            f"{loop.wall_seconds / times.wall_seconds:.2f} times"
            f"{f' (target {target_speedup})' if target_speedup else ''}; "
            f"in CPU time {loop.cpu_seconds:.1f} s and {times.cpu_seconds:.1f} s: "
            f"{loop.cpu_seconds / times.cpu_seconds:.2f} times; {metrics.launch_count} launches; "
            f"the harness used {metrics.cpu_seconds:.1f} s and {metrics.peak_mb:.0f} MB",
            flush=True,
        )
        return times

    def report_styles(self, output_directory, class_times, changed_count):
        """Print the speed-up of a class in each single style, estimated from incremental runs.

        `output_directory` holds the run that took `class_times`. Changing `changed_count` programs
        of one style and running again gives that style's CPU time per program, plus an overhead
        that is equal for all styles, and so cancels out.
        """
        unchanged_times = self.report_run("  again, with nothing changed", output_directory)
        cpu_by_style = {}
        for style, programs in self._programs_by_style.items():
            changed_programs = programs[:changed_count]
            for program in changed_programs:
                (program / "revision.txt").write_text("2\n")
            times, _ = time_action(measure_run, self._directory, output_directory, "-j", JOBS)
            extra_cpu_seconds = times.cpu_seconds - unchanged_times.cpu_seconds
            cpu_by_style[style] = extra_cpu_seconds / len(changed_programs)
        mean_cpu_seconds = self._compute_entrant_mean(cpu_by_style)
        speedups = {}
        for style, cpu_seconds in cpu_by_style.items():
            wall_seconds = (
                class_times.wall_seconds
                + (cpu_seconds - mean_cpu_seconds) * self._entrant_count / JOBS
            )
            loop_seconds = self._loop_times_by_style[style].wall_seconds * self._entrant_count
            speedups[style] = loop_seconds / wall_seconds
            print(f"  {style}: {wall_seconds:.1f} s: {speedups[style]:.2f} times")
        worst_style = min(speedups, key=speedups.get)
        print(f"  worst style: {worst_style}, {speedups[worst_style]:.2f} times", flush=True)

    def _compute_entrant_mean(self, values_by_style):
        weights = [len(self._programs_by_style[style]) for style in values_by_style]
        return statistics.fmean(values_by_style.values(), weights)

    def _time_loop(self, programs, inputs):
        """Return the loop's `Times` for one program like `programs`: its build and all launches."""
        copies = [
            shutil.copytree(program, f"{self._directory}-loop/{program.name}")
            for program in programs
        ]
        build_times = _time_xargs("{ test ! -f Makefile || make; }", copies)
        generator = random.Random(0)

        def time_launches(count):
            lines = [f"{generator.choice(copies)} {generator.choice(inputs)}" for _ in range(count)]
            return _time_xargs('exec ./run-stdin-test < "$1"', lines)

        # The first sample also fills __pycache__ and the page cache.
        scale = _LOOP_SECONDS_PER_STYLE / time_launches(_INITIAL_SAMPLE_SIZE).wall_seconds
        sample_size = JOBS * round(_INITIAL_SAMPLE_SIZE * max(scale, 2) / JOBS)
        return Times(
            *(
                build_seconds / len(copies) + launch_seconds * len(inputs) / sample_size
                for build_seconds, launch_seconds in zip(
                    build_times, time_launches(sample_size), strict=True
                )
            )
        )
