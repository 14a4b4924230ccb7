import threading
from contextlib import contextmanager
from http.client import HTTPConnection

import pytest
from playwright.sync_api import expect

from enose_daemon.types.analyte import Analyte
from enose_daemon.types.errors import InputError
from enose_daemon.types.result import CLEAN_AIR, invalid
from enose_daemon.views.live.server import LiveServer
from enose_daemon.views.live.trend import Trend
from tests.alarms.air import UNKNOWN, ammonia, gas
from tests.client.puppet import Puppet

ACK = '{"instrument": 0, "id": "ammonia-20"}'


@contextmanager
def serving(*daemons):
    with LiveServer([daemon.address for daemon in daemons], port=0) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def daemon():
    with Puppet() as puppet:
        yield puppet


@pytest.fixture
def server(daemon):
    with serving(daemon) as server:
        yield server


def test_an_alarm_is_shown_acknowledged_and_cleared(page, daemon, server):
    page.goto(server.url)
    expect(page.locator(".headline")).to_have_text("clean air")
    daemon.masked = {"s3": "stuck"}
    daemon.smell(ammonia(31.2))
    expect(page.locator(".alarm")).to_contain_text("ammonia above 20 ppm, now 31.2 ppm")
    expect(page.locator(".now")).to_have_text(["31.2 ppm", "not detected", "not detected"])
    expect(page.locator(".masked")).to_have_text("s3: stuck")
    expect(page).to_have_title("Alarm: cabin · enose")
    assert page.locator(".analyte .line").first.get_attribute("d")

    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator(".alarm .state")).to_have_text("acknowledged")
    daemon.smell(CLEAN_AIR)
    expect(page.locator(".alarm")).to_have_count(0)
    expect(page.locator(".recent")).to_contain_text("alarm ammonia-20 cleared")


def test_only_clean_air_looks_like_clean_air(page, daemon, server):
    page.goto(server.url)
    for result, headline in [(invalid("warm-up"), "warm-up"), (UNKNOWN, "most like ethanol")]:
        daemon.smell(result)
        expect(page.locator(".headline")).to_contain_text(headline)
        expect(page.locator(".now")).to_have_text(["no reading"] * 3)
    server.shutdown()
    expect(page.get_by_text("No word from enose ui")).to_be_visible()
    expect(page.locator(".instrument")).to_be_hidden()


def test_one_of_two_instruments_falls_silent_and_returns(page, daemon):
    with Puppet("galley") as other, serving(daemon, other) as server:
        page.goto(server.url)
        expect(page.locator(".chip")).to_have_text(["cabin: Watching", "galley: Watching"])
        other.stop()
        expect(page.locator(".chip")).to_have_text(["cabin: Watching", "galley: Silent"])
        expect(page.locator("#instrument-1 .now")).to_have_text(["no reading"] * 3)
        other.start()
        expect(page.locator(".headline")).to_have_text(["clean air"] * 2)


def test_names_stay_text(page):
    name = "<b>x</b>"
    with Puppet(name, [Analyte(name=name, unit="ppm")]) as daemon, serving(daemon) as server:
        daemon.smell(gas(name, 30))
        page.goto(server.url)
        for part in ("h2", ".headline", ".alarm .text", ".analyte .name", ".recent"):
            expect(page.locator(part)).to_contain_text(name)
        assert page.locator("b").count() == 0


def test_another_site_in_the_same_browser_cannot_acknowledge(browser, daemon, server):
    daemon.smell(ammonia(30))
    # A second server is the other site. Its own content policy must not be what stops it.
    with serving() as other_site, browser.new_context(bypass_csp=True) as context:
        stranger = context.new_page()
        stranger.goto(other_site.url)
        with stranger.expect_response(f"{server.url}ack") as reply:
            post = "([url, body]) => fetch(url, {method: 'POST', mode: 'no-cors', body})"
            stranger.evaluate(post, [f"{server.url}ack", ACK])
        assert reply.value.status == 403
    assert daemon.alarms.alarms()[0]["state"] == "active"


@pytest.mark.parametrize(
    ("headers", "body", "status"),
    [
        ({}, ACK, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, ACK, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, "[", 400),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, ACK.replace("0,", "7,"), 400),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, ACK, 409),
    ],
)
def test_requests_that_are_refused(server, headers, body, status):
    connection = HTTPConnection(*server.server_address)
    connection.request("POST", "/ack", body, headers)
    with connection.getresponse() as reply:
        assert reply.status == status
        assert "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]


def test_a_port_in_use_names_the_option(server):
    with pytest.raises(InputError, match="--port"):
        LiveServer([], server.server_port)


def test_a_trend_keeps_peaks_and_leaves_holes():
    trend = Trend(span=240)
    for time, amount in [(1000.1, 0), (1001.1, 9), (1001.5, 2), (1002.1, None), (1004.1, 0)]:
        trend.add(time, {"ammonia": amount})
    assert trend.of("ammonia") == [None] * 235 + [0, 9, None, None, 0]
