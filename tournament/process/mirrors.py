"""Translate this machine's mirror, proxy and certificate settings for a sandboxed build.

Each reader copies a fixed list of keys and strips credentials from URLs, so that a token in a
file or in a variable is left behind even if this module has never heard of its key.
"""

import contextlib
import functools
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
lazy import configparser
lazy import tomllib
lazy from urllib.parse import urlsplit
lazy from xml.etree import ElementTree

lazy import tomlkit

from tournament.core.errors import Fault

_URL_VARIABLE = re.compile(
    r"(?i:(https?|all|no)_proxy|npm_config_(registry|proxy|https_proxy|noproxy))"
    r"|PIP_((EXTRA_)?INDEX_URL|TRUSTED_HOST|PROXY)|GO(PROXY|SUMDB|NOSUMDB)|CARGO_HTTP_PROXY"
)
_CERTIFICATE_VARIABLE = re.compile(
    r"SSL_CERT_FILE|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO|NODE_EXTRA_CA_CERTS|PIP_CERT"
    r"|CARGO_HTTP_CAINFO|(?i:npm_config_cafile)"
)
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----")
# User information, also with an unescaped slash in the password or without a scheme; or a query.
_URL_CREDENTIALS = re.compile(
    r"(?:(?<=://)|^)(?:[^/\s]*|[^/\s:]*:(?!\d+/|//)(?:(?!://)\S)*)@|\?[^\s,|]*", re.MULTILINE
)
_STORED_CREDENTIAL = re.compile(r"_auth|_password|<password>|<httpHeaders>|://[^/\s]*@")
_XML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_MAVEN_FIELDS = {
    ("mirrors", "mirror"): ("id", "url", "mirrorOf", "blocked"),
    ("proxies", "proxy"): ("id", "active", "protocol", "host", "port", "nonProxyHosts"),
}


class MirrorSettings(NamedTuple):
    variables: dict[str, str]
    files: dict[str, str]  # contents by path, relative to the build's home directory


def read_mirror_settings(home_directory: str, search_path: str) -> MirrorSettings:
    """Return the settings for a build whose HOME is `home_directory` and PATH is `search_path`."""
    npm_settings = _read_assignments(_list_npm_files(search_path))
    cargo_config = _read_cargo_config()
    candidates = {
        **dict(_iter_pip_variables()),
        **{f"npm_config_{key.replace('-', '_')}": value for key, value in npm_settings.items()},
        **{f"CARGO_HTTP_{key.upper()}": str(v) for key, v in cargo_config.get("http", {}).items()},
        **_read_assignments([_get_config_directory() / "go/env"]),
        # npm ignores the case of its variables, and the environment overrides its files.
        **{
            name.lower() if name.lower().startswith("npm_config_") else name: value
            for name, value in os.environ.items()
        },
    }
    variables = {
        name: strip_credentials(value)
        for name, value in candidates.items()
        if _URL_VARIABLE.fullmatch(name)
    }
    files = {
        ".npmrc": "".join(
            f"{key}={strip_credentials(value)}\n"
            for key, value in npm_settings.items()
            if re.fullmatch(r"@[\w.-]+:registry", key)
        ),
        ".cargo/config.toml": _format_cargo_sources(cargo_config),
        ".m2/settings.xml": _format_maven_settings(search_path),
        ".gradle/gradle.properties": "".join(_iter_gradle_properties(variables)),
    }
    for name in filter(_CERTIFICATE_VARIABLE.fullmatch, candidates):
        # The file may also hold a private key.
        if certificates := _CERTIFICATE.findall(_read_text(Path(candidates[name]))):
            files[f".certificates/{name}.pem"] = "\n".join([*certificates, ""])
            variables[name] = f"{home_directory}/.certificates/{name}.pem"
    return MirrorSettings(variables, files)


@functools.cache
def find_credential_files(search_path: str) -> list[str]:
    """Return the settings files of npm and Maven that hold a credential.

    A global one is inside its tool's installation, which programs may otherwise read.
    """
    return [
        os.path.realpath(path)
        for path in (*_list_npm_files(search_path), *_list_maven_files(search_path))
        if _STORED_CREDENTIAL.search(_XML_COMMENT.sub("", _read_text(path)))
    ]


def strip_credentials(urls: str) -> str:
    return _URL_CREDENTIALS.sub("", urls.strip())


def _read_text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text(encoding="utf-8-sig", errors="replace")
    return ""


def _parse_file[T](path: Path, parse: Callable[[str], T]) -> T:
    try:
        return parse(_read_text(path))
    except tomllib.TOMLDecodeError, ElementTree.ParseError, configparser.Error:
        # The error's own text may quote a line that holds a credential.
        raise Fault(f"{path} has a syntax error, so its mirrors can't be used") from None


def _get_config_directory() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _list_installation_files(command: str, name: str, search_path: str) -> list[Path]:
    """Return the path `name` in the installation of `command`, or [] if that is not installed."""
    executable = shutil.which(command, path=search_path)
    return [Path(executable).resolve().parent.parent / name] if executable else []


def _list_npm_files(search_path: str) -> list[Path]:
    user_path = os.environ.get("NPM_CONFIG_USERCONFIG") or Path.home() / ".npmrc"
    return [*_list_installation_files("node", "etc/npmrc", search_path), Path(user_path)]


def _list_maven_files(search_path: str) -> list[Path]:
    global_paths = _list_installation_files("mvn", "conf/settings.xml", search_path)
    return [Path.home() / ".m2/settings.xml", *global_paths]


def _read_assignments(paths: Iterable[Path]) -> dict[str, str]:
    """Return the KEY=VALUE lines of `paths`. A later file overrides an earlier one."""
    return {
        key.strip(): value.strip().strip("\"'")
        for path in paths
        for key, _, value in (line.partition("=") for line in _read_text(path).splitlines())
    }


def _iter_pip_variables() -> Iterator[tuple[str, str]]:
    parser = configparser.RawConfigParser()
    for path in (
        "/etc/xdg/pip/pip.conf",
        "/etc/pip.conf",
        Path.home() / ".pip/pip.conf",
        _get_config_directory() / "pip/pip.conf",
        Path(sys.prefix, "pip.conf"),
        os.environ.get("PIP_CONFIG_FILE", os.devnull),
    ):
        _parse_file(Path(path), parser.read_string)
    for section in filter(parser.has_section, ("global", "install")):
        for key, value in parser.items(section):
            yield f"PIP_{key.upper().replace('-', '_')}", value


def _read_cargo_config() -> dict[str, dict[str, object]]:
    directory = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    name = "config" if (directory / "config").exists() else "config.toml"
    return _parse_file(directory / name, tomllib.loads)


def _format_cargo_sources(cargo_config: Mapping[str, Mapping[str, object]]) -> str:
    keys = ("replace-with", "registry", "index")
    return tomlkit.dumps(
        {
            section: {
                name: {key: strip_credentials(table[key]) for key in keys if key in table}
                for name, table in cargo_config.get(section, {}).items()
                if isinstance(table, dict)
            }
            for section in ("source", "registries")
        }
    )


def _format_maven_settings(search_path: str) -> str:
    paths = filter(_read_text, _list_maven_files(search_path))
    documents = [_parse_file(path, ElementTree.fromstring) for path in paths]
    settings = ElementTree.Element("settings")
    for (list_tag, item_tag), fields in _MAVEN_FIELDS.items():
        copies = ElementTree.SubElement(settings, list_tag)
        for document in documents:
            for item in document.iterfind(f"{{*}}{list_tag}/{{*}}{item_tag}"):
                copy = ElementTree.SubElement(copies, item_tag)
                for field in fields:
                    if value := item.findtext(f"{{*}}{field}"):
                        ElementTree.SubElement(copy, field).text = strip_credentials(value)
    return ElementTree.tostring(settings, encoding="unicode")


def _iter_gradle_properties(variables: Mapping[str, str]) -> Iterator[str]:
    """Yield the proxy settings, which Gradle doesn't take from the environment."""
    lowercase_variables = {name.lower(): value for name, value in variables.items()}
    for scheme in ("http", "https"):
        if proxy := lowercase_variables.get(f"{scheme}_proxy"):
            host, _, port = urlsplit(proxy if "//" in proxy else f"//{proxy}").netloc.partition(":")
            yield f"systemProp.{scheme}.proxyHost={host}\n"
            yield f"systemProp.{scheme}.proxyPort={port or 80}\n"
