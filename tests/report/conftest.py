import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.report import browsers

PHONE_VIEWPORT = {"width": 360, "height": 740}
expect.set_options(timeout=30_000)  # on a loaded machine, a page can take seconds to load


@pytest.fixture(scope="module", params=browsers.BROWSER_NAMES)
def browser(request):
    with sync_playwright() as playwright:
        instance = browsers.launch_browser(playwright, request.param)
        yield instance
        instance.close()


@pytest.fixture
def serve_directory():
    """Yield a function that serves a directory at a loopback sub-path and returns its URL."""
    with ExitStack() as stack:

        def start_server(directory):
            handler = partial(SimpleHTTPRequestHandler, directory=directory.parent)
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}/{directory.name}"

        yield start_server


@pytest.fixture
def open_page(browser):
    """Yield a function that opens a page of a site in a phone-sized viewport.

    Any script error, dialog, HTTP error or request outside the site fails the test.
    """
    page = browser.new_page(viewport=PHONE_VIEWPORT)
    errors, requests, allowed_prefixes = [], [], ["data:"]
    for event in ("pageerror", "dialog"):
        page.on(event, lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.on("response", lambda response: response.status >= 400 and errors.append(response))

    def load_page(root, path="index.html"):
        allowed_prefixes.append(f"{root.as_uri() if isinstance(root, Path) else root}/")
        page.goto(allowed_prefixes[-1] + path)
        return page

    yield load_page
    page.close()
    assert not errors
    assert [url for url in requests if not url.startswith(tuple(allowed_prefixes))] == []
