import json
import os
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.browser import click, downloaded, fill, go, press, saved, upload
from tests.support.docs import blocks
from tests.support.server import Server, free_port, is_listening, wait_until
from tests.support.studies import BETTER, add, pairs, rubric_of, start_round

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")


@pytest.fixture
def proxied(db_path, tmp_path):
    """The server behind the configuration in the docs, with only its ports, name and certificate changed."""
    port, key, certificate = free_port(), tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*make, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    with Server(db_path, "--url", f"https://127.0.0.1:{port}/calibration") as server:
        [site] = [text for language, _, text in blocks("docs/team.md") if language == "nginx"]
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


@pytest.mark.skipif(not NGINX and os.environ.get("CI") != "true", reason="This test needs nginx.")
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
