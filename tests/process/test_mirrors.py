"""A build gets this machine's mirror settings, and none of its credentials."""

import os

import pytest

from tests.classroom import write_files
from tournament.core.errors import Fault
from tournament.process import mirrors

CERTIFICATE = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"


@pytest.fixture
def home_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})
    return tmp_path


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://user:SECRET@mirror.test/simple", "https://mirror.test/simple"),
        ("https://SECRET@mirror.test:8443/a", "https://mirror.test:8443/a"),
        ("http://user:SEC@RET@mirror.test", "http://mirror.test"),
        ("http://user:SEC/RET@mirror.test/a", "http://mirror.test/a"),
        ("user:SECRET@mirror.test:3128", "mirror.test:3128"),
        ("https://mirror.test/a?token=SECRET", "https://mirror.test/a"),
        ("https://mirror.test:8443/feed@Local/", "https://mirror.test:8443/feed@Local/"),
        ("https://u:SECRET@a.test,https://u:SECRET@b.test", "https://a.test,https://b.test"),
        ("https://u:SECRET@a.test/ https://u:SECRET@b.test/", "https://a.test/ https://b.test/"),
    ],
)
def test_strip_credentials(url, expected):
    assert mirrors.strip_credentials(url) == expected


def test_settings_have_mirrors_and_certificates_only(home_directory):
    files = {
        ".m2/settings.xml": '<settings xmlns="urn:maven"><proxies><proxy><host>proxy.test</host>'
        "<password>SECRET</password></proxy></proxies></settings>",
        ".npmrc": "@course:registry=https://npm.test/\n//npm.test/:_authToken=SECRET\n",
        ".config/go/env": "GOPROXY=https://u:SECRET@go.test\nGOAUTH=SECRET\n",
        "bundle.pem": f"{CERTIFICATE}-----BEGIN PRIVATE KEY-----\nSECRET\n",
    }
    write_files(home_directory, files)
    os.environ["SSL_CERT_FILE"] = str(home_directory / "bundle.pem")
    os.environ["HTTPS_PROXY"] = "http://u:SECRET@proxy.test:3128"
    settings = mirrors.read_mirror_settings("/build", "")
    assert "SECRET" not in repr(settings)
    assert settings.variables["GOPROXY"] == "https://go.test"
    assert settings.files[settings.variables["SSL_CERT_FILE"][len("/build/") :]] == CERTIFICATE
    assert settings.files[".npmrc"] == "@course:registry=https://npm.test/\n"
    assert "<host>proxy.test</host>" in settings.files[".m2/settings.xml"]
    assert "https.proxyPort=3128" in settings.files[".gradle/gradle.properties"]


def test_malformed_file_is_named_and_not_quoted(home_directory):
    write_files(home_directory, {".config/pip/pip.conf": "password = SECRET"})
    with pytest.raises(Fault, match=r"pip\.conf") as error:
        mirrors.read_mirror_settings("/build", "")
    assert "SECRET" not in str(error.value)


def test_global_file_with_a_token_is_a_credential_file(home_directory):
    prefix = write_files(home_directory / "node", {"bin/node": "", "etc/npmrc": "_auth=SECRET"})
    (prefix / "bin/node").chmod(0o755)
    assert mirrors.find_credential_files(f"{prefix}/bin") == [str(prefix / "etc/npmrc")]
