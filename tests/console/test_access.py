import httpx
import pytest

PAGES = ["/", "/samples", "/explore", "/models", "/pulse", "/report", "/samples.csv"]


def test_nothing_is_served_or_done_without_the_secret(client, folder):
    assert {client.get(path).status_code for path in PAGES} == {200}
    client.cookies.clear()
    assert {client.get(path).status_code for path in [*PAGES, "/?token=guess"]} == {401}
    assert client.post("/do/stop").status_code == 401
    assert not (folder / ".stop").exists()


@pytest.mark.parametrize("origin", ["http://127.0.0.1:1", "http://other.invalid", "null", None])
def test_a_post_from_another_page_is_refused(client, folder, origin):
    del client.headers["Origin"]
    assert client.post("/do/stop", headers={"Origin": origin} if origin else {}).status_code == 403
    assert not (folder / ".stop").exists()


def test_another_site_cannot_read_pages_or_borrow_our_address(client):
    assert client.get("/samples", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert client.get("/", headers={"Host": "other.invalid"}).status_code == 403
    assert "frame-ancestors 'none'" in client.get("/").headers["Content-Security-Policy"]


def test_it_listens_only_on_loopback(console):
    assert httpx.URL(console().link).host == "127.0.0.1"


def test_only_archived_files_can_be_downloaded(client):
    for name in ("..%2Fcampaign.toml", "..%5Ccampaign.toml", "missing.txt"):
        assert client.get(f"/archive/{name}").status_code == 404
