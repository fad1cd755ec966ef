"""Signing in, an empty server, and what devices may send that is not a good incident."""

import json

import pytest
from packages import APP, TRACE, package

pytestmark = pytest.mark.heavy

expect = pytest.importorskip("playwright.sync_api").expect

HOSTILE = "<img src=x onerror=window.hacked=1>&id=\"'#"


def sign_in(page, token):
    page.get_by_label("Read token").fill(token)
    page.keyboard.press("Enter")


def test_signing_in_keeps_the_address_and_signing_out_ends_it(fleet, new_page, screenshot):
    page = new_page(fleet)
    assert page.goto(f"{fleet.url}/?view=percentiles&by=page").status == 401
    sign_in(page, fleet.tokens["upload"])
    expect(page.get_by_role("alert")).to_contain_text("scope read, not upload")
    screenshot(page, "login")
    sign_in(page, f" {fleet.tokens['read']} ")
    expect(page.locator("h1")).to_have_text("Duration by page")
    assert page.evaluate("document.cookie + localStorage.length") == "0"
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in")


def test_a_link_from_another_site_needs_no_second_login(fleet, visit):
    page = visit(fleet).context.new_page()
    link = f"<a href='{fleet.url}/?view=percentiles'>Look</a>"
    page.route(
        "http://chat.test/", lambda route: route.fulfill(content_type="text/html", body=link)
    )
    page.goto("http://chat.test/")
    page.get_by_role("link").click()
    expect(page.locator("h1")).to_have_text("Duration by version")


def test_the_policy_allows_no_other_script_and_no_frame(fleet, visit):
    page = visit(fleet).context.new_page()
    assert page.goto(fleet.url).headers["content-security-policy"] == "frame-ancestors 'none'"
    with pytest.raises(Exception, match="TrustedScript"):
        page.evaluate("document.createElement('script').text = 'window.hacked = 1'")


def test_a_revoked_token_leads_back_to_the_login(empty, visit):
    page = visit(empty)
    tokens = json.loads(empty.command("token", "list", "--format", "json").stdout)
    empty.command("token", "revoke", next(row["id"] for row in tokens if row["scope"] == "read"))
    page.get_by_role("link", name="Incidents").click()
    expect(page.locator("h1")).to_have_text("Sign in")


def test_an_empty_server_says_how_to_send_and_then_what_was_wrong(empty, visit, screenshot):
    page = visit(empty)
    expect(page.locator("h1")).to_have_text("No incidents yet")
    shown = json.loads("{" + page.locator("pre").nth(1).inner_text() + "}")["server"]
    assert shown.items() <= empty.policy.items()
    screenshot(page, "empty")

    bad = empty.upload(package("bad") | {TRACE: b"not a trace"})
    empty.drain()
    reason = empty.get(f"/v1/packages/{bad}", app=APP)["package"]["error"]
    page.reload()
    page.get_by_role("link", name="1 package set aside").click()
    expect(page.locator("tbody")).to_contain_text(reason)
    screenshot(page, "set-aside")
    page.get_by_role("link", name=bad).click()
    expect(page.locator("h1")).to_have_text("Set aside")

    empty.upload(package("good"))
    empty.drain()
    page.get_by_role("link", name="Problems").click()
    expect(page.locator("h1")).to_have_text("1 incident")
    screenshot(page, "first-incident")
    page.get_by_role("link", name="Versions").click()
    expect(page.locator("h1")).to_have_text("Nothing to compare yet")


def test_weak_evidence_alone_gives_no_figures(empty, visit):
    empty.upload(package("a", weak=True))
    empty.drain()
    page = visit(empty)
    expect(page.locator(".headline")).to_contain_text("None has strong evidence")
    assert page.locator(".tiles dd").all_inner_texts() == ["–", "–", "–", "1"]
    page.locator("tbody a").first.click()
    expect(page.locator("h1")).to_have_text("Time in DecodeFrame")
    expect(page.locator(".chart")).to_have_count(0)


def test_each_app_is_apart(empty, visit):
    for name, app in enumerate([APP, "org.other", "org.other"]):
        empty.upload(package(name, package_name=app))
    empty.drain()
    page = visit(empty)
    expect(page.locator("h1")).to_have_text("1 incident")
    page.get_by_label("App").select_option("org.other")
    expect(page.locator("h1")).to_have_text("2 incidents")
    page = visit(empty, token=empty.new_token("read", "org.other"))
    expect(page.locator("nav .app")).to_have_text("org.other")


def test_a_mistyped_app_leads_to_the_real_ones(empty, visit):
    empty.upload(package("a"))
    empty.drain()
    page = visit(empty, dict(app="com.exmaple.app"))
    expect(page.locator("h1")).to_have_text("No such app")
    page.get_by_role("link", name=APP).click()
    expect(page.locator("h1")).to_have_text("1 incident")


def test_an_incident_whose_files_are_lost_still_has_its_page(empty, visit):
    package_id = empty.upload(package("a"))
    empty.drain()
    empty.backend.blob_paths()[0].unlink()
    page = visit(empty, dict(view="incident", id=package_id))
    expect(page.locator("h1")).to_have_text("Time in DecodeFrame")
    expect(page.locator("main")).to_contain_text("They cannot be read")
    expect(page.locator("main")).not_to_contain_text("expired")


def test_a_missing_label_can_be_picked(empty, visit):
    for name, label in enumerate(["Feed", None, None]):
        empty.upload(package(name, page=label))
    empty.drain()
    page = visit(empty)
    page.get_by_label("Page").select_option("(none)")
    expect(page.locator("h1")).to_have_text("2 incidents")


def test_uploaded_text_stays_text(empty, visit, screenshot):
    labels = dict.fromkeys(["page", "scenario_id", "device_model", "action"], HOSTILE)
    for name, version in enumerate(["1" + HOSTILE, "2" + HOSTILE] * 3):
        empty.upload(
            package(
                name,
                f"\u202e{HOSTILE}{'x' * 300}",
                30 + name % 2 * 30,
                app_version=version,
                **labels,
            )
        )
    empty.drain()
    page = visit(empty, width=390)

    def check():
        expect(page.locator("main")).to_contain_text(HOSTILE)
        assert "\u202e" not in page.content()
        assert page.evaluate("[document.images.length, window.hacked]") == [0, None]
        screenshot(page, "hostile")

    for title in "Versions", "Percentiles", "Incidents", "Problems":
        page.get_by_role("link", name=title, exact=True).click()
        expect(page.locator("nav [aria-current]")).to_have_text(title)
        check()
    for link, arrival in ("tbody a", "#latest"), ("#latest tbody a", "#flame-graph"):
        page.locator(link).first.click()
        page.wait_for_selector(arrival)
        check()
    expect(page.locator("h1")).to_contain_text("\\u202e<img")
    page.locator(".facts a").first.click()
    expect(page.locator("h1")).to_have_text("3 incidents")
