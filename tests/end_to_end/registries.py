"""A package registry on loopback, and for each build tool a project that needs a package from it.

Each package is called `twice`, and each project prints twice the number on stdin.
"""

import contextlib
import functools
import hashlib
import io
import json
import tarfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.classroom import write_files
from tests.course.packing import build_zip


class RecordingHandler(SimpleHTTPRequestHandler):
    def log_request(self, code="-", size="-"):
        self.server.requests.append((self.path, self.headers.get("Authorization")))

    def log_message(self, *args):
        pass

    def end_headers(self):
        self.send_header("Cache-Control", "max-age=3600")
        super().end_headers()


@contextlib.contextmanager
def serve_directory(directory):
    """Yield a server for `directory`, with its `url` and a list of its `requests`."""
    handler = functools.partial(RecordingHandler, directory=directory)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def build_tarball(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


def publish_npm(directory, url):
    """Write the package under `directory`. Return the project's files and the machine's."""
    manifest = {"name": "twice", "version": "1.0.0"}
    tarball = build_tarball(
        {
            "package/package.json": json.dumps(manifest),
            "package/index.js": "module.exports = n => 2 * n",
        }
    )
    dist = {"tarball": f"{url}/twice.tgz", "shasum": hashlib.sha1(tarball).hexdigest()}
    index = {"name": "twice", "versions": {"1.0.0": manifest | {"dist": dist}}}
    write_files(directory, {"npm/twice": json.dumps(index), "twice.tgz": tarball})
    project_files = {
        "package.json": json.dumps({"dependencies": {"twice": "1.0.0"}}),
        "index.js": "console.log(require('twice')(require('fs').readFileSync(0, 'utf8')))",
    }
    token_line = f"{url.removeprefix('http:')}/npm/:_authToken=SECRET"
    return project_files, {".npmrc": f"registry={url}/npm/\n{token_line}\n"}


def publish_pip(directory, url):
    wheel = build_zip(
        {
            "twice.py": "def apply(n): return 2 * n",
            "twice-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: twice\nVersion: 1.0\n",
            "twice-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
            "twice-1.0.dist-info/RECORD": "",
        }
    )
    write_files(directory, {"simple/twice/twice-1.0-py3-none-any.whl": wheel})
    project_files = {
        "requirements.txt": "twice==1.0\n",
        "main.py": "import twice\nprint(twice.apply(int(input())))",
    }
    index_url = f"{url.replace('//', '//staff:SECRET@')}/simple"
    return project_files, {".config/pip/pip.conf": f"[global]\nindex-url = {index_url}\n"}


def publish_cargo(directory, url):
    crate = build_tarball(
        {
            "twice-1.0.0/Cargo.toml": '[package]\nname = "twice"\nversion = "1.0.0"\n',
            "twice-1.0.0/src/lib.rs": "pub fn apply(n: i32) -> i32 { 2 * n }",
        }
    )
    record = {"name": "twice", "vers": "1.0.0", "deps": [], "features": {}}
    write_files(
        directory,
        {
            "cargo/config.json": json.dumps({"dl": f"{url}/crates"}),
            "cargo/tw/ic/twice": json.dumps(record | {"cksum": hashlib.sha256(crate).hexdigest()}),
            "crates/twice/1.0.0/download": crate,
        },
    )
    project_files = {
        "Cargo.toml": '[package]\nname = "hw"\nedition = "2021"\n[dependencies]\ntwice = "1"\n',
        "src/main.rs": "fn main() { let line = std::io::stdin().lines().next().unwrap().unwrap();\n"
        'println!("{}", twice::apply(line.parse().unwrap_or(0))); }',
    }
    config = (
        '[source.crates-io]\nreplace-with = "mirror"\n'
        f'[registries.mirror]\nindex = "sparse+{url}/cargo/"\ntoken = "SECRET"\n'
    )
    return project_files, {".cargo/config.toml": config}


def publish_maven(directory, url, plugin_repository):
    """Serve Debian's `plugin_repository`. Its Commons Lang stands in for the package."""
    directory.mkdir(exist_ok=True)
    (directory / "maven").symlink_to(plugin_repository)
    plugins = "".join(
        f"<plugin><artifactId>{path.parent.name}</artifactId><version>{path.name}</version></plugin>"
        for name in ("resources", "compiler", "dependency")
        for path in list(plugin_repository.glob(f"org/*/maven/plugins/maven-{name}-plugin/*"))[:1]
    )
    project_files = {
        "pom.xml": "<project><modelVersion>4.0.0</modelVersion><groupId>course</groupId>"
        "<artifactId>hw</artifactId><version>1</version><properties>"
        "<maven.compiler.release>17</maven.compiler.release></properties><dependencies><dependency>"
        "<groupId>org.apache.commons</groupId><artifactId>commons-lang3</artifactId>"
        "<version>debian</version></dependency></dependencies>"
        f"<build><plugins>{plugins}</plugins></build></project>",
        "src/main/java/hw/App.java": "package hw; public class App {"
        "public static void main(String[] args) {"
        "var line = new java.util.Scanner(System.in).next();"
        "System.out.println(2 * org.apache.commons.lang3.math.NumberUtils.toInt(line)); } }",
    }
    settings = (
        f"<settings><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>{url}/maven</url></mirror>"
        "</mirrors><servers><server><id>m</id><password>SECRET</password></server></servers>"
        "</settings>"
    )
    return project_files, {".m2/settings.xml": settings}
