import shutil
import subprocess
import sys


def install_plugin(package_directory, scratch_directory):
    """Install a copy of the package with pip, and return the directory to put on `sys.path`."""
    source = shutil.copytree(package_directory, scratch_directory / "source")
    target = scratch_directory / "lib"
    options = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", target)
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True)
    return target
