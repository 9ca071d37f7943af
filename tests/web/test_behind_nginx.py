import json
import os
import shutil
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from calibration.store import people
from tests.support.browser import click, downloaded, fill, go, press, saved, upload
from tests.support.docs import blocks
from tests.support.server import Server, free_port, is_listening, wait_until
from tests.support.studies import BETTER, add, id_of, pairs, rubric_of, start_round, stored

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")


needs_nginx = pytest.mark.skipif(not NGINX and os.environ.get("CI") != "true", reason="This test needs nginx.")
PROXY = "127.0.0.2"
HEADER = "X-Forwarded-Email"


@contextmanager
def behind_nginx(db_path, tmp_path, *arguments, sign_in_port=None):
    """The server behind the configuration in the docs, with only its ports, name and certificate changed."""
    port, key, certificate = free_port(), tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*make, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    with Server(db_path, "--url", f"https://127.0.0.1:{port}/calibration", *arguments) as server:
        site, sign_in = [text for language, _, text in blocks("docs/team.md") if language == "nginx"]
        if sign_in_port:
            oauth2, _, guard = sign_in.replace("4180", str(sign_in_port)).partition("location /calibration/ {")
            site = site.replace("location /calibration/ {", f"{oauth2} location /calibration/ {{ {guard.rstrip()[:-1]}")
        ours = {
            "443": f"127.0.0.1:{port}",
            "8501": server.port,
            "/etc/ssl/evals.crt": certificate,
            "/etc/ssl/evals.key": key,
        }
        for theirs, mine in ours.items():
            site = site.replace(
                f" {theirs}" if theirs == "443" else theirs, f" {mine}" if theirs == "443" else str(mine)
            )
        folders = "".join(
            f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        main = f"daemon off; master_process off; pid {tmp_path}/pid; events {{}}"
        (tmp_path / "nginx.conf").write_text(f"{main} http {{ access_log off; {folders} {site} }}")
        with subprocess.Popen([NGINX, "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as nginx:
            try:
                wait_until(lambda: is_listening(port))
                yield server
            finally:
                nginx.kill()


@pytest.fixture
def proxied(db_path, tmp_path):
    with behind_nginx(db_path, tmp_path) as server:
        yield server


class SignInService(BaseHTTPRequestHandler):
    """Answers nginx as oauth2-proxy does. Here the user's cookie is just their address."""

    def do_GET(self):
        user = SimpleCookie(self.headers.get("Cookie", "")).get("user")
        self.send_response(202 if user else 401)
        if user:
            self.send_header("X-Auth-Request-Email", user.value)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def with_sign_in(db_path, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), SignInService) as service:
        Thread(target=service.serve_forever, daemon=True).start()
        flags = ("--email-header", HEADER, "--proxy-address", PROXY)
        with behind_nginx(db_path, tmp_path, *flags, sign_in_port=service.server_port) as server:
            yield server
        service.shutdown()


def status_of(server, path, **headers):
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("GET", path, headers={"Accept": "text/html", HEADER: "lee@example.com"} | headers)
        return connection.getresponse().status


@needs_nginx
def test_only_invited_addresses_get_in_and_only_on_the_proxys_word(db, with_sign_in, new_page):
    add(db, pairs(4), rubric=rubric_of(BETTER))
    start_round(db)
    with_sign_in.invite("Lee@example.com")
    with_sign_in.invite("ann@example.com", "s")
    home = with_sign_in.lead_link.partition("join/")[0]

    def visit(user, **options):
        page = new_page(ignore_https_errors=True, **options)
        page.context.add_cookies([{"name": "user", "value": user, "url": home.removesuffix("calibration/")}])
        page.goto(home)
        return page

    ann = visit("ann@example.com")
    press(ann, "a")
    saved(ann)
    go(visit("lee@example.com"), "Review")
    forger = visit("eve@example.com", extra_http_headers={HEADER: "lee@example.com"})
    expect(forger.get_by_text("Ask a lead to invite eve@example.com.")).to_be_visible()
    assert status_of(with_sign_in, "/calibration/", **{"X-Forwarded-For": PROXY}) == 403

    people.revoke(db, people.team(db, id_of(db))[0].id)
    press(ann, "a")
    expect(ann.get_by_role("heading", name="Your link no longer works")).to_be_visible()
    ann.reload()
    expect(ann.get_by_text("You have not been invited")).to_be_visible()
    assert len(stored(db).labels) == 1


def test_the_header_means_nothing_unless_it_is_switched_on(db, db_path):
    with Server(db_path) as server:
        server.invite("lee@example.com")
        assert status_of(server, "/") == 403


@needs_nginx
def test_signing_in_voting_uploads_and_downloads_work_with_tls_and_a_path_prefix(db, proxied, new_page):
    add(db, pairs(4), rubric=rubric_of(BETTER))
    start_round(db)
    lead = new_page(proxied.lead_link, ignore_https_errors=True)
    go(lead, "Review", "Team")
    fill(lead, "Names of the reviewers to invite, one on each line", "Ann")
    click(lead, "Create reviewer links")
    link = lead.get_by_test_id("stCode").locator("code").inner_text()
    assert link.startswith(proxied.lead_link.partition("/join/")[0] + "/join/")

    reviewer = new_page(link, ignore_https_errors=True)
    press(reviewer, "a")
    saved(reviewer)
    for page in (lead, reviewer):
        [cookie] = [cookie for cookie in page.context.cookies() if cookie["name"].startswith("calibration")]
        assert (cookie["secure"], cookie["httpOnly"], cookie["path"][:13]) == (True, True, "/calibration/")
    go(lead, "Data", "Add data")
    upload(lead, "labels.csv", "item,judge\n0,a\n")
    expect(lead.get_by_text("0 items, 1 label.")).to_be_visible()
    go(lead, "Export")
    assert json.loads(downloaded(lead, "JSON"))["reviewers"][0]["items"] == 1
