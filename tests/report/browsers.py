"""Browsers for the site's tests. DNS is disabled, so they reach only files and loopback."""

import shutil
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect

BROWSER_NAMES = ("chromium", "firefox")
_FIREFOX_OFFLINE_PREFS = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
}
# Disable the back-forward cache: Playwright gets no event for a restored page, and would block.
_FIREFOX_NO_BFCACHE_PREFS = {"browser.sessionhistory.max_total_viewers": 0}
_CHROMIUM_OFFLINE_ARGS = [
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def launch_browser(playwright, name):
    executable_path = shutil.which(name) or shutil.which(f"{name}-esr")
    if executable_path is None:
        pytest.skip(f"needs {name} on PATH")
    if name == "chromium":
        return playwright.chromium.launch(
            executable_path=executable_path, args=_CHROMIUM_OFFLINE_ARGS
        )
    # This channel controls an unpatched Firefox through WebDriver BiDi.
    return playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=executable_path,
        firefox_user_prefs=_FIREFOX_OFFLINE_PREFS | _FIREFOX_NO_BFCACHE_PREFS,
    )


def download_link_target(link):
    """Return the bytes at the URL of the download link `link`."""
    assert link.get_attribute("download") is not None
    with build_opener(ProxyHandler({})).open(link.evaluate("link => link.href")) as response:
        return response.read()


def copy_with_button(page, button):
    """Activate the copy button `button` with the keyboard, and return the clipboard's text."""
    button.focus()
    page.keyboard.press("Enter")
    expect(button).to_have_text("Copied")
    page.evaluate("document.body.appendChild(document.createElement('textarea')).focus()")
    page.keyboard.press("ControlOrMeta+v")
    textarea = page.locator("textarea").last
    expect(textarea).not_to_have_value("")
    return textarea.input_value()
