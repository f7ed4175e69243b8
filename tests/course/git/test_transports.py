"""Collection and delivery over HTTP and ssh, object formats, git's configuration and its errors."""

import getpass
import os
import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.classroom import wait_until, write_files
from tests.course.git.remotes import CORRECT_PROGRAM, GitCourse, make_submission, run_git
from tournament.course.git.command import summarize_stderr
from tournament.course.git.deliver import (
    FeedbackFile,
    RepositoryFeedback,
    compute_digest,
    write_manifest,
)

SSHD_PATH = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
ACCESS_ADVICE = (
    "fatal: Could not read from remote repository.\n\n"
    "Please make sure you have the correct access rights\nand the repository exists.\n"
)


@pytest.fixture
def course(tmp_path):
    return GitCourse(tmp_path, ["one"])


def set_address(course, address):
    write_files(course.class_directory, {"roster.csv": f"name,id,repo\none,7001,{address}\n"})


def assert_round_trip(course):
    """Collect two pushes and deliver feedback on each, which covers first and later transfers."""
    for number in (3, 4):
        commit = course.push_files("one", make_submission(CORRECT_PROGRAM, number))
        collected = course.collect_repositories()["one"]
        assert collected.history.error == ""
        entrant = course.read_entrants()[0]["one"]
        assert entrant.commit == commit and entrant.program
        write_files(course.results_directory, {"one.txt": commit})
        files = (FeedbackFile("feedback.txt", "one.txt", compute_digest(commit.encode())),)
        manifest = {collected.repository.directory.name: RepositoryFeedback(commit, files)}
        write_manifest(course.results_directory, manifest)
        assert course.deliver_feedback() == {"one": "pushed"}
        assert course.read_feedback("one") == commit


@pytest.mark.parametrize(
    ("preamble", "cause"),
    [
        (
            "remote: \nremote: ========\nremote: \n{}\nremote: \nremote: ========\n",
            "remote: ERROR: The project you were looking for could not be found.",
        ),
        (
            "Warning: Permanently added 'host' (ED25519) to the list of known hosts.\r\n"
            "** WARNING: connection is not using a post-quantum key exchange algorithm.\r\n"
            "** The server may need to be upgraded.\r\n{}\r\n",
            "git@host: Permission denied (publickey).",
        ),
    ],
)
def test_separators_and_warnings_do_not_hide_the_cause(preamble, cause):
    summary = summarize_stderr(preamble.format(cause) + ACCESS_ADVICE)
    assert summary == f"{cause}; Could not read from remote repository."


@pytest.mark.slow
def test_a_sha256_repository_is_collected_and_gets_feedback(course):
    for path, options in (
        (course.get_remote_path("one"), ["--bare"]),
        (course.root / "work/one", []),
    ):
        shutil.rmtree(path)
        run_git(course.root, "init", "-q", "--object-format=sha256", *options, path)
    course.collect_repositories()  # while it is empty, and its format is unknown
    assert_round_trip(course)


@pytest.mark.slow
def test_the_instructors_git_preferences_have_no_effect(course, tmp_path, monkeypatch):
    config = (
        "[init]\ndefaultObjectFormat = sha256\ndefaultRefFormat = reftable\n"
        "[push]\ngpgSign = true\npushOption = ci.skip\nrecurseSubmodules = only\n"
        "[commit]\ngpgSign = true\n[fetch]\nprune = true\npruneTags = true\n"
        "[color]\nui = always\n[i18n]\nlogOutputEncoding = UTF-16\n"
        "[safe]\nbareRepository = explicit\n"
    )
    monkeypatch.setenv(
        "GIT_CONFIG_GLOBAL", str(write_files(tmp_path, {"config": config}) / "config")
    )
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    assert_round_trip(course)


class GitHttpHandler(BaseHTTPRequestHandler):
    """Serves `server.project_root` through git's CGI program, to staff:secret only."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Authorization") != "Basic c3RhZmY6c2VjcmV0":
            self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
            return
        path, _, query = self.path.partition("?")
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.project_root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REMOTE_USER": "staff",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        response = subprocess.run(
            ["git", "http-backend"], input=body, env=env, capture_output=True
        ).stdout
        status = response.split()[1] if response.startswith(b"Status:") else b"200"
        self.wfile.write(b"HTTP/1.0 %s Status\r\n%s" % (status, response))

    do_GET = do_POST


@pytest.mark.slow
def test_collect_and_deliver_over_http(course, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    with ThreadingHTTPServer(("127.0.0.1", 0), GitHttpHandler) as server:
        server.project_root = course.root / "remotes"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            host = f"127.0.0.1:{server.server_port}"
            for address, cause in {
                f"http://staff:mistyped@{host}/one.git": "Authentication failed",
                f"http://staff:secret@{host}/missing.git": "not found",
            }.items():
                set_address(course, address)
                error = course.collect_repositories()["one"].history.error
                assert cause in error and "secret" not in error and "mistyped" not in error
            set_address(course, f"http://staff:secret@{host}/one.git")
            assert_round_trip(course)
        finally:
            server.shutdown()


@pytest.fixture
def ssh_port(tmp_path):
    """Start an sshd on loopback that accepts the key `tmp_path`/accepted, and yield its port."""
    if not SSHD_PATH or (os.getuid() == 0 and not Path("/run/sshd").is_dir()):
        pytest.skip("needs sshd and, as root, its directory /run/sshd")
    for name in ("host", "accepted", "rejected"):
        keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name]
        subprocess.run(keygen, check=True)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    config = (
        f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host\nPidFile {tmp_path}/pid\n"
        f"AuthorizedKeysFile {tmp_path}/accepted.pub\nBanner {tmp_path}/banner\nStrictModes no\n"
        "AuthenticationMethods publickey\nDisableForwarding yes\n"
    )
    write_files(tmp_path, {"sshd_config": config, "banner": "Authorised use only.\n" * 20})
    with subprocess.Popen([SSHD_PATH, "-D", "-e", "-f", tmp_path / "sshd_config"]) as server:
        try:
            wait_until(lambda: (tmp_path / "pid").exists() or server.poll() is not None)
            yield port
        finally:
            server.terminate()


@pytest.mark.slow
def test_collect_and_deliver_over_ssh(course, ssh_port, tmp_path, monkeypatch):
    remote_path = course.get_remote_path("one")
    set_address(course, f"ssh://{getpass.getuser()}@127.0.0.1:{ssh_port}{remote_path}")
    ssh_command = (
        f"ssh -F none -o UserKnownHostsFile={tmp_path}/known -o StrictHostKeyChecking=accept-new "
        "-o IdentityAgent=none -o IdentitiesOnly=yes -o KexAlgorithms=curve25519-sha256 "
        f"-i {tmp_path}"
    )
    monkeypatch.setenv("GIT_SSH_COMMAND", f"{ssh_command}/rejected")
    assert "Permission denied" in course.collect_repositories()["one"].history.error
    monkeypatch.setenv("GIT_SSH_COMMAND", f"{ssh_command}/accepted")
    assert_round_trip(course)
