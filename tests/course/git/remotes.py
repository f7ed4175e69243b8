"""A course whose students push to local bare repositories, with a mock clock."""

import os
import subprocess
from datetime import UTC, datetime

import tournament.api
from tests.classroom import read_csv_records
from tests.course.packing import write_files
from tournament.course.course import load_course
from tournament.course.git.collect import collect_repositories
from tournament.course.git.deliver import deliver_feedback

# The assignment: print twice the number. One wrong program fails on 3, the other on everything.
CORRECT_PROGRAM = "read n; echo $((n * 2))\n"
PROGRAM_FAILING_ON_3 = "read n; [ $n = 3 ] && n=0; echo $((n * 2))\n"
INCORRECT_PROGRAM = "echo no\n"
SETTINGS = 'kind = "pairs"\nrun = "sh main.sh"\nreference = "instructor"\nroster = "roster.csv"\n'


def to_timestamp(number):
    """Return the timestamp of noon UTC on day `number` of February 2020. It may be fractional."""
    return datetime(2020, 2, 1, 12, tzinfo=UTC).timestamp() + (number - 1) * 24 * 3600


def to_toml_datetime(number):
    return datetime.fromtimestamp(to_timestamp(number), UTC).isoformat()


def make_submission(program, *inputs):
    return {"main.sh": program} | {f"tests/{n}.in": f"{n}\n" for n in inputs}


def run_git(directory, *args, committed_at=None, stdin=None):
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    if committed_at:
        env |= dict.fromkeys(
            ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], f"{int(committed_at)} +0000"
        )
    identity_options = ["-c", "user.name=student", "-c", "user.email=student@example.edu"]
    process = subprocess.run(
        ["git", "-C", directory, *identity_options, *args],
        env=env,
        input=stdin,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()


class GitCourse:
    def __init__(self, root, names, settings=""):
        self.root, self.class_directory = root, root / "class"
        self.results_directory = self.class_directory / "results"
        rows = [
            f"{name},{7001 + index},../remotes/{name}.git\n" for index, name in enumerate(names)
        ]
        staff_files = {
            "instructor/main.sh": CORRECT_PROGRAM,
            "instructor/1.in": "1\n",
            "instructor/2.in": "2\n",
        }
        write_files(
            self.class_directory, staff_files | {"roster.csv": "name,id,repo\n" + "".join(rows)}
        )
        self.write_settings(settings)
        for name in names:
            run_git(root, "init", "-q", "--bare", self.get_remote_path(name))
            run_git(root, "init", "-q", root / "work" / name)

    def write_settings(self, settings):
        write_files(self.class_directory, {"tournament.toml": SETTINGS + settings})

    def get_remote_path(self, name):
        return self.root / "remotes" / f"{name}.git"

    def commit_files(self, name, files, committed_at=None, amend=False):
        work_tree = write_files(self.root / "work" / name, files)
        run_git(work_tree, "add", "-A")
        run_git(
            work_tree,
            "commit",
            "-qm",
            "Work",
            "--allow-empty",
            *["--amend"] * amend,
            committed_at=committed_at,
        )
        return run_git(work_tree, "rev-parse", "HEAD")

    def push_files(self, name, files, committed_at=None, amend=False, branch="main"):
        commit = self.commit_files(name, files, committed_at, amend)
        run_git(
            self.root / "work" / name,
            "push",
            "-qf",
            self.get_remote_path(name),
            f"HEAD:refs/heads/{branch}",
        )
        return commit

    def collect_repositories(self, timestamp=None):
        clock = [lambda: timestamp] if timestamp else []
        return {
            result.repository.name: result
            for result in collect_repositories(load_course(self.class_directory), *clock)
        }

    def read_entrants(self):
        """Return the entrants by name, and the warnings as one string."""
        with tournament.api.open_class(self.class_directory, self.results_directory) as (
            _,
            submissions,
            _,
        ):
            return {entrant.name: entrant for entrant in submissions.entrants}, "\n".join(
                submissions.warnings
            )

    def run_tournament(self, **options):
        return tournament.run(self.class_directory, out=self.results_directory, jobs=1, **options)

    def read_gradebook(self, filename="gradebook.csv"):
        return {row["name"]: row for row in read_csv_records(self.results_directory / filename)}

    def deliver_feedback(self, push=True):
        deliveries = deliver_feedback(
            load_course(self.class_directory), self.results_directory, push
        )
        return {delivery.repository.name: delivery.status for delivery in deliveries}

    def list_branches(self, name):
        listing = run_git(
            self.get_remote_path(name), "for-each-ref", "--format=%(refname:short) %(objectname)"
        )
        return dict(line.split() for line in listing.splitlines())

    def read_feedback(self, name):
        return run_git(self.get_remote_path(name), "show", "tournament-feedback:feedback.txt")
