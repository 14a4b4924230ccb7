import json
import re
import signal
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from http.client import HTTPConnection
from urllib.request import urlopen

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from enose_daemon.service.storage.summary import Period, Summary
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.errors import InputError
from enose_daemon.types.result import CLEAN_AIR, Result, invalid
from enose_daemon.views.live.server import LiveServer
from tests.alarms.air import ANALYTES, UNKNOWN, ammonia, gas
from tests.client.puppet import Puppet
from tests.service.harness import FOR_EVER, LEAK, live

ACK = '{"instrument": 0, "id": "ammonia-20"}'
PHONE, LAPTOP = {"width": 360, "height": 640}, {"width": 1280, "height": 800}
LIMITS = [
    {"above": 20, "severity": "warning"},
    {"above": 40},
    {"above": 60, "severity": "critical"},
]
LOOKS = """each => each.map(row => {
    const [own, badge] = [row, row.querySelector(".severity")].map(x => getComputedStyle(x));
    return `${own.borderTop} ${badge.borderTop} ${badge.animationName}`;
})"""
CUT_OFF = """() => [...document.querySelectorAll("main *:not(svg, svg *, option)")]
    .filter(x => x.checkVisibility() && getComputedStyle(x).display !== "inline")
    .filter(x => x.scrollWidth > x.clientWidth + 1 || x.getBoundingClientRect().right > innerWidth
        || (x.matches("h2, h3, .now, .text") && x.scrollHeight > x.clientHeight + 2))
    .map(x => x.outerHTML.slice(0, 80))"""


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


@pytest.fixture(params=[PHONE, LAPTOP], ids=["phone", "laptop"])
def screen(request, page):
    page.set_viewport_size(request.param)
    return page


def button_of(page, limit):
    return page.get_by_role("button", name=f"ammonia above {limit} ppm, cabin")


def test_an_alarm_is_seen_from_anywhere_heard_acknowledged_and_cleared(screen, daemon, server):
    page, bar = screen, screen.locator("#annunciator")
    page.add_init_script(
        "window.beeps = 0; const start = OscillatorNode.prototype.start;"
        "OscillatorNode.prototype.start = function (at) { beeps++; start.call(this, at); };"
    )
    for _ in range(20):
        daemon.record()
    page.goto(server.url)
    expect(page.locator(".headline")).to_have_text("clean air")
    page.get_by_role("button", name="Sound off").click()
    expect(page.locator(".history li")).to_have_count(20)
    assert page.evaluate("document.body.style.paddingBottom = '50vh', scrollTo(0, 1e4), scrollY")
    daemon.masked = {"s3": "stuck"}
    daemon.smell(ammonia(70))
    expect(bar).to_contain_text("High alarm in cabin: ammonia above 20 ppm. Now 70 ppm")
    expect(bar).to_be_in_viewport(ratio=1)
    expect(bar).to_have_css("animation-name", "flash")
    page.wait_for_function("() => beeps > 1")
    expect(page.locator(".now")).to_have_text(["70 ppm", "not detected", "not detected"])
    expect(page.locator(".masked")).to_have_text("s3: stuck")
    expect(page).to_have_title("Alarm: cabin · enose")

    bar.click()
    page.get_by_label("Acknowledge as").fill("night shift")
    button_of(page, 20).click()
    expect(page.locator(".alarm .state")).to_have_text("Acknowledged, still present.")
    expect(bar).to_have_css("animation-name", "none")
    expect(button_of(page, 20)).to_be_focused()
    daemon.smell(CLEAN_AIR)
    expect(bar).to_have_text("No alarm")
    expect(page.locator(".history")).to_contain_text("acknowledged (high) by night shift")
    expect(page.locator(".highest").first).to_have_text("highest 70 ppm")


def test_each_severity_and_state_looks_different_and_an_ended_leak_is_not_green(page):
    with Puppet(limits=LIMITS) as daemon, serving(daemon) as server:
        daemon.smell(ammonia(50))
        page.goto(server.url)
        rows, bar = page.locator(".alarm"), page.locator("#annunciator")
        expect(bar).to_contain_text("High alarm")
        before = bar.evaluate("bar => getComputedStyle(bar).borderTopColor")
        button_of(page, 40).focus()
        daemon.smell(ammonia(70))
        expect(bar).to_contain_text("Critical alarm in cabin: ammonia above 60 ppm, and 2 more")
        expect(bar).not_to_have_css("border-top-color", before)
        expect(button_of(page, 40)).to_be_focused()
        looks = rows.evaluate_all(LOOKS)
        button_of(page, 40).click()
        expect(rows.nth(1)).to_contain_text("Acknowledged, still present")
        looks += rows.nth(1).evaluate_all(LOOKS)
        daemon.smell(CLEAN_AIR)
        expect(page.locator(".banner .state")).to_have_text("Alarm ended")
        expect(page.locator(".banner")).not_to_have_css("background-color", "rgb(35, 112, 63)")
        expect(bar).to_contain_text("Critical alarm ended")
        looks += rows.first.evaluate_all(LOOKS)
        assert len(set(looks)) == 5


def test_a_second_click_never_acknowledges_the_alarm_that_slid_under_the_pointer(screen):
    with Puppet(limits=LIMITS) as daemon, serving(daemon) as server:
        daemon.smell(ammonia(70))
        daemon.smell(CLEAN_AIR)
        screen.goto(server.url)
        button_of(screen, 60).click(click_count=2)
        expect(button_of(screen, 60)).to_have_count(0)
        expect(button_of(screen, 40)).to_be_enabled()
        screen.mouse.down()
        screen.mouse.up()
        expect(screen.get_by_text("This is another alarm")).to_be_visible()
        assert [alarm["id"] for alarm in daemon.alarms.alarms()] == ["ammonia-40", "ammonia-20"]
        button_of(screen, 40).click()
        expect(button_of(screen, 40)).to_contain_text("Cleared")
        expect(screen.get_by_text("This is another alarm")).to_have_count(0)


def test_through_an_outage_the_age_runs_on_and_a_refusal_goes_with_it(page, daemon, server):
    daemon.raised_at["ammonia-20"] = time.time() - 9000
    daemon.smell(ammonia(30))
    page.goto(server.url)
    expect(page.locator(".alarm")).to_contain_text("now 30 ppm")
    daemon.stop()
    expect(page.locator(".alarm .state")).to_contain_text("As last heard")
    expect(page.locator(".alarm")).not_to_contain_text("now 30 ppm")
    button_of(page, 20).click()
    expect(page.locator(".refusal")).to_contain_text("Not acknowledged: no answer")
    daemon.start()
    expect(page.locator(".alarm")).to_contain_text("now 30 ppm")
    assert page.locator(".refusal").text_content() == ""
    expect(page.locator(".raised")).to_contain_text(re.compile(r"2 h 3\d min ago"))


def test_a_daemon_that_is_killed_and_comes_back_into_gas_never_shows_clean_air(tmp_path):
    def get(path):
        with urlopen(server.url + path) as reply:
            return json.load(reply)[0]

    with live(tmp_path) as (daemon, device), serving(daemon) as server:
        [instrument] = server.instruments
        daemon.until(lambda: get("state")["headline"] == "clean air")
        daemon.stop(signal.SIGKILL)
        killed_at = time.time()
        device.release(LEAK, FOR_EVER)
        while get("state")["state"] != "silent":
            pass
        daemon.start()
        seen = set()
        while (shown := instrument.describe())["state"] != "alarm":
            seen.add(shown["status"])
            time.sleep(0.001)
        assert "none" not in seen

        def amounts():
            query = f"trends?span={time.time() - killed_at}&end={time.time()}"
            return [each for each in get(query)["analytes"]["ammonia"]["most"] if each is not None]

        assert min(daemon.until(amounts)) > 0


def test_history_and_trends_go_back_days_though_the_page_began_before_the_daemon(page):
    with Puppet() as daemon:
        daemon.stop()
        then, leak = time.time() - 3 * 86400, {"ammonia": [60, 80, "ppm"]}
        daemon.summary = Summary(old := Period(1, then, then + 5, "identified", None, True, leak))
        daemon.summary.unsaved.append(old)
        daemon.smell(ammonia(80))
        daemon.smell(CLEAN_AIR)
        for _ in range(90):
            daemon.record()
        with serving(daemon) as server:
            page.goto(server.url)
            daemon.start()
            entries = page.locator(".history li")
            expect(entries).to_have_count(50)
            page.get_by_role("button", name="Show earlier").click()
            expect(entries.last).to_contain_text("ammonia-20 active")
            page.get_by_label("Alarms only").check()
            expect(entries).to_have_count(2)

            expect(page.locator(".to").first).to_have_text("now")
            expect(page.locator(".highest").first).to_be_empty()
            page.get_by_label("Trends over").select_option("7 days")
            expect(page.locator(".highest").first).to_have_text("highest 80 ppm")
            chart = page.locator(".chart").first
            chart.click(position={"x": chart.bounding_box()["width"] * 4 / 7, "y": 50})
            expect(page.get_by_label("Trends over")).to_have_value("86400")
            expect(page.locator(".highest").first).to_have_text("highest 80 ppm")
            page.get_by_role("button", name="Now", exact=True).click()
            expect(page.locator(".highest").first).to_be_empty()


def test_it_shows_bounds_what_is_due_and_candidates(page, daemon, server):
    daemon.extra_status = {"zero_due_in": 9000, "bump_due_in": 0, "notifiers": []}
    daemon.smell(Result(status="none", below={"ammonia": 0.8}))
    daemon.record()
    page.goto(server.url)
    expect(page.locator(".detail").first).to_have_text("below 0.8 ppm")
    due = ["A zero is due in 2 h 30 min", "A bump test is due now", "No notifier is running"]
    expect(page.locator(".upkeep li")).to_contain_text(due)
    odds = [(0.6, ammonia(12)), (0.4, gas("ethanol", 30))]
    candidates = [{"probability": p, "analytes": result.analytes} for p, result in odds]
    daemon.smell(Result(status="unknown", candidates=candidates))
    expect(page.locator(".headline")).to_contain_text("in doubt: ammonia 12 ppm")
    expect(page.locator(".now")).to_have_text(["perhaps 12 ppm", "perhaps 30 ppm", "no reading"])


def test_long_names_fit_buttons_suit_a_finger_and_axe_finds_nothing(screen):
    name, unit = "1,1,2-trichloro-1,2,2-trifluoroethane (technical grade)", "micrograms/m3 at 20 C"
    analytes = [Analyte(name=name, unit=unit), *ANALYTES]
    found = {"name": name, "concentration": 12345, "unit": unit}
    with (
        Puppet("Laboratory_module_starboard_rack_17", analytes, LIMITS) as daemon,
        Puppet() as other,
        serving(daemon, other) as server,
    ):
        daemon.masked = {"s3": "stuck"}
        daemon.smell(Result(status="identified", analytes=[found]))
        screen.goto(server.url)
        screen.get_by_role("button", name="Acknowledge: 1,1,2").nth(1).click()
        expect(screen.locator(".history").first).to_contain_text("acknowledged")
        assert screen.evaluate(CUT_OFF) == []
        heights = "each => each.map(x => x.getBoundingClientRect().height)"
        assert min(screen.locator("a, button, select, label").evaluate_all(heights)) >= 44
        for scheme in "light", "dark":
            screen.emulate_media(color_scheme=scheme)
            results = Axe().run(screen)
            assert not results.violations_count, results.generate_report()


def test_two_configs_with_the_same_endpoints_are_refused(daemon):
    rooms = [replace(daemon.address, name=name) for name in ("cabin", "galley")]
    with pytest.raises(InputError, match="cabin and galley both use tcp://"):
        LiveServer(rooms, port=0)


def test_only_clean_air_looks_like_clean_air(page, daemon, server):
    page.goto(server.url)
    for result, headline in [(invalid("warm-up"), "warm-up"), (UNKNOWN, "most like ethanol")]:
        daemon.smell(result)
        expect(page.locator(".headline")).to_contain_text(headline)
        expect(page.locator(".now")).to_have_text(["no reading"] * 3)
        expect(page.locator("#annunciator")).not_to_have_text("No alarm")
    server.shutdown()
    expect(page.get_by_text("No word from enose ui")).to_be_visible()
    expect(page.locator(".instrument")).to_be_hidden()


def test_one_of_two_instruments_falls_silent_and_returns(page, daemon):
    with Puppet("galley") as other, serving(daemon, other) as server:
        page.goto(server.url)
        expect(page.locator(".chip")).to_have_text(["cabin: Watching", "galley: Watching"])
        other.stop()
        expect(page.locator(".chip")).to_have_text(["cabin: Watching", "galley: Silent"])
        expect(page.locator("#annunciator")).to_contain_text("No word from galley")
        expect(page.locator("#instrument-1 .now")).to_have_text(["no reading"] * 3)
        other.start()
        expect(page.locator(".headline")).to_have_text(["clean air"] * 2)


def test_names_stay_text(page):
    name = "<b>x</b>"
    with Puppet(name, [Analyte(name=name, unit="ppm")]) as daemon, serving(daemon) as server:
        daemon.smell(gas(name, 30))
        page.goto(server.url)
        for part in (
            "h2.name",
            ".headline",
            ".alarm .text",
            ".words",
            ".analyte .name",
            ".history",
        ):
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
