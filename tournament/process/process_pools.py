"""Let Python's process pools work in the sandbox.

Since Python 3.14 they start their processes through a server with a named socket, which the sandbox
can allow only on the newest kernels. The method "spawn" behaves alike, and needs only pipes.
"""

import os
import re
from pathlib import Path

USAGE_PATTERN = re.compile(rb"multiprocessing|ProcessPool")  # searched for in a program's files
# Runs in the program's interpreter. An explicitly chosen start method still applies. It imports no
# new module, since that would shadow a module of the program with the same name.
_SITECUSTOMIZE = """\
import os, sys

class SpawnByDefault:
    def find_spec(self, name, path=None, target=None):
        if name != "multiprocessing.context":
            return None
        sys.meta_path.remove(self)
        spec = next(filter(None, (finder.find_spec(name, path) for finder in sys.meta_path)), None)
        if spec:
            self.load, spec.loader.exec_module = spec.loader.exec_module, self.exec_module
        return spec

    def exec_module(self, module):
        self.load(module)
        default = module._default_context
        if default._default_context.get_start_method() == "forkserver":
            default._default_context = default.get_context("spawn")

sys.meta_path.insert(0, SpawnByDefault())

# Replace this module with the installation's sitecustomize, if there is one.
sys.path.remove(os.path.dirname(__file__))
del sys.modules["sitecustomize"]
import sitecustomize
"""


def with_spawn_as_default(env: dict[str, str], read_only_directory: str) -> dict[str, str]:
    """Write the sitecustomize module, and return `env` with its directory on PYTHONPATH."""
    directory = Path(read_only_directory, "process-pools")
    directory.mkdir(exist_ok=True)
    (directory / "sitecustomize.py").write_text(_SITECUSTOMIZE)
    python_path = filter(None, (str(directory), env.get("PYTHONPATH")))
    return env | {"PYTHONPATH": os.pathsep.join(python_path)}
