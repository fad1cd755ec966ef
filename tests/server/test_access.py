"""Who may call what, and what the audit says of it."""

import re

import pytest
import yaml
from harness import ROOT
from packages import APP, TRACE, hex_id, pack, package, seal

from server import Server

SPEC = yaml.safe_load((ROOT / "src/server/openapi.yaml").read_text())
OPERATIONS = {
    (method.upper(), path): operation["x-scope"]
    for path, item in SPEC["paths"].items()
    for method, operation in item.items()
    if method != "parameters"
}
ROUTES = re.findall(
    r'^ROUTE\((\w+),\s*"(.*?)",\s*(\w+),\s*"?(\w+)"?,',
    (ROOT / "src/server/http/routes.def").read_text(),
    re.M,
)
SCOPES = ("upload", "read", "admin")


def log_in(server, token="read"):
    answer = server.call("POST", "/login", None, {"token": server.tokens.get(token, token)})
    assert answer.status == 200
    return {"Cookie": answer.headers["Set-Cookie"].split(";")[0], "Origin": server.url}


def id_of(token):
    return token.split("_")[2]


def filled(path, package_id):
    return path.replace("{id}", package_id).replace("{name}", TRACE)


def audit(server, token="admin", **parameters):
    """Newest first, and without this very call."""
    return server.get("/v1/audit", token, **parameters)["entries"][1:]


def test_the_openapi_file_lists_the_route_table():
    assert OPERATIONS == {(method, path): scope.lower() for method, path, scope, _ in ROUTES}
    assert len(ROUTES) == (ROOT / "src/server/http/routes.def").read_text().count("\nROUTE")


def test_only_the_health_check_and_the_login_are_open():
    assert {path for (_, path), scope in OPERATIONS.items() if scope == "open"} == {
        "/healthz",
        "/login",
    }


def test_every_route_against_every_kind_of_token(server):
    package_id = server.upload(package("a"))
    server.drain()
    revoked = {scope: server.new_token(scope) for scope in SCOPES}
    ended_login = log_in(server, revoked["read"])
    for token in revoked.values():
        assert server.call("DELETE", f"/v1/tokens/{id_of(token)}", "admin").status == 200
    ((stored_hash,),) = server.sql(
        "SELECT hash FROM tokens WHERE scope = 'admin' AND revoked_ms IS NULL"
    )
    cookie_name = ended_login["Cookie"].split("=")[0]
    unknown = [None, "x", server.tokens["admin"][:-1], stored_hash, *revoked.values()]
    known = [(scope, token) for scope in SCOPES for token in (scope, server.new_token(scope, APP))]

    for (method, template), needed in OPERATIONS.items():
        path, login = filled(template, package_id), log_in(server)
        callers = [(None, token, {}) for token in unknown] + [(*each, {}) for each in known]
        callers += [
            (None, None, ended_login),
            (None, None, login | {"Cookie": f"{cookie_name}={server.tokens['admin']}"}),
            (None, login["Cookie"].split("=")[1], {}),
            ("read", None, login),
        ]
        for scope, token, headers in callers:
            answer = server.call(method, path, token, headers=headers)
            case = (method, template, token, headers, answer.body[:200])
            if needed != "open" and scope != needed:
                assert answer.status == (403 if scope else 401), case
                assert list(answer.json) == ["error"], case
            elif template == "/metrics" and token not in (None, "read"):
                assert answer.status == 403, case
            else:
                assert answer.status in (200, 400, 404, 409), case


def test_no_route_shows_or_changes_another_apps_data(server):
    package_id = server.upload(package("a", page="PrivatePage", work="PrivateWork"))
    server.upload(package("b", package_name="org.other", device_id=hex_id("theirs")))
    server.drain()
    server.get(f"/v1/packages/{package_id}")
    strangers = {scope: server.new_token(scope, "org.other") for scope in SCOPES}
    private = [
        b"Private",
        APP.encode(),
        hex_id("device").encode(),
        id_of(server.tokens["read"]).encode(),
    ]
    for (method, template), scope in OPERATIONS.items():
        if scope == "open":
            continue
        path = filled(template, hex_id("device") if "devices" in template else package_id)
        answer = server.call(method, path, strangers[scope])
        assert answer.status == 404 or not template.startswith("/v1/packages/"), template
        if template not in ("/", "/v1/audit"):
            assert not any(text in answer.body for text in private), template
        assert server.call(method, f"{path}?app={APP}", strangers[scope]).status == 403, template
    assert {entry["app"] for entry in audit(server, strangers["admin"])} == {"org.other"}
    assert len(server.blobs()) == 2


def test_every_route_that_touches_data_is_audited(server):
    package_id = server.upload(package("a"))
    server.drain()
    # These show nothing that was uploaded, but for the apps' names.
    exempt = {"/", "/login", "/logout", "/healthz", "/metrics", "/v1/session", "/openapi.yaml"}
    for (method, template), scope in OPERATIONS.items():
        if template in exempt or scope == "upload":
            continue
        path = filled(template, package_id)
        answer = server.call(method, path, scope)
        entry = audit(server, limit=2)[0]
        assert entry["target"].split("sha256:")[0] in (f"{method} {path}", "DELETE /v1/devices/")
        assert (entry["token"], entry["address"]) == (id_of(server.tokens[scope]), "127.0.0.1")
        assert entry["refusal"] == (None if answer.status < 400 else answer.status)
        if template.startswith("/v1/packages/"):
            assert entry["app"] == APP
        if template.endswith(("/{name}", "/trace")):
            assert entry["action"] == "download"


def test_nothing_is_read_that_the_audit_cannot_record(server):
    package_id = server.upload(package("a"))
    server.drain()
    server.sql("ALTER TABLE audit RENAME TO away")
    answer = server.call("GET", f"/v1/packages/{package_id}/files/{TRACE}")
    assert answer.status == 503 and "audit" not in answer.json["error"]
    assert "add_audit" in server.process.log.read_text()


def test_the_audit_has_refused_calls_and_pages(server):
    server.call("GET", "/v1/tokens", "read")
    server.call("GET", "/v1/tokens", "upload")
    server.get("/v1/tokens", "admin")
    allowed, refused = audit(server)
    assert (allowed["refusal"], refused["refusal"]) == (None, 403)
    assert server.get("/v1/audit", "admin", before=allowed["number"])["entries"] == [refused]
    assert "limit must be" in server.get("/v1/audit", "admin", 400, limit=1001)["error"]


def test_an_apps_admin_makes_and_revokes_only_its_tokens(server):
    admin = server.new_token("admin", APP)

    def create(**form):
        return server.call("POST", "/v1/tokens", admin, form)

    made = create(scope="read", note="<b>'; --").json
    assert server.get("/v1/session", made["token"])["app"] == APP
    assert server.get("/v1/session", create(scope="read", app=None).json["token"])["app"] == APP
    assert create(scope="admin", app="org.other").status == 403
    for form in [
        {},
        {"scope": "open"},
        {"scope": "read", "ap": "x"},
        {"scope": "read", "note": "x" * 129},
    ]:
        assert create(**form).status == 400
    listed = {token["id"]: token for token in server.get("/v1/tokens", admin)["tokens"]}
    assert len(listed) == 3 and listed[made["id"]]["note"] == "<b>'; --"
    assert server.call("DELETE", f"/v1/tokens/{id_of(server.tokens['read'])}", admin).status == 404
    assert server.call("DELETE", f"/v1/tokens/{made['id']}", admin).status == 200
    server.get("/v1/session", made["token"], status=401)


def test_a_whole_token_can_be_revoked_and_never_enters_the_audit(local):
    made = local.call("POST", "/v1/tokens", "admin", {"scope": "read", "app": APP}).json
    assert (audit(local)[0]["target"], audit(local)[1]["app"]) == (f"read token {made['id']}", APP)
    local.call("GET", f"/v1/packages?token={made['token']}&x=vv_")
    assert local.call("DELETE", f"/v1/tokens/{made['token']}", "admin").json == {"id": made["id"]}
    local.get("/v1/session", made["token"], status=401)
    assert [entry["target"] for entry in audit(local)[:2]] == [
        f"DELETE /v1/tokens/{made['id']}",
        f"GET /v1/packages?token={made['id']}&x=vv_",
    ]


def test_a_login_takes_a_read_token_and_ends(server):
    for token, status in [("nonsense", 401), (server.tokens["admin"], 403), (None, 400)]:
        answer = server.call("POST", "/login", None, {"token": token})
        assert answer.status == status and "Set-Cookie" not in answer.headers
    cookie = server.call("POST", "/login", None, {"token": f" {server.tokens['read']}\n"}).headers[
        "Set-Cookie"
    ]
    assert "; HttpOnly; SameSite=Strict" in cookie and server.tokens["read"] not in cookie

    def status(login):
        return server.call("GET", "/v1/session", None, headers=login).status

    first, second = log_in(server), log_in(server)
    assert server.call("POST", "/logout", None, headers=first).status == 200
    assert (status(first), status(second)) == (401, 200)
    server.sql("UPDATE logins SET expires_ms = expires_ms - 12 * 3600 * 1000")
    assert status(second) == 401


def test_other_sites_cannot_use_a_login_or_reach_loopback(local):
    login, form = log_in(local), {"token": local.tokens["read"]}
    for origin in [
        "https://evil.example",
        "null",
        "http://127.0.0.1:1",
        f"{local.url}.evil.example",
    ]:
        assert local.call("POST", "/logout", None, headers=login | {"Origin": origin}).status == 403
        assert local.call("POST", "/login", None, form, {"Origin": origin}).status == 403
    assert local.call("POST", "/logout", None, headers={"Cookie": login["Cookie"]}).status == 403
    for host, status in [
        ("evil.example", 421),
        ("127.0.0.1.evil.example", 421),
        ("[::1].evil.example", 421),
        ("[::1]:1", 200),
        ("LocalHost:1", 200),
    ]:
        assert local.call("GET", "/healthz", None, headers={"Host": host}).status == status


def test_behind_a_proxy_its_origin_and_its_word_on_the_address_count(tmp_path):
    with Server(tmp_path, "--behind-proxy", "https://traces.example:443/") as server:
        assert server.policy["url"] == "https://traces.example"
        headers = {"Host": "traces.example", "X-Forwarded-For": "claimed, 192.0.2.7"}
        form = {"token": server.tokens["read"]}
        answer = server.call(
            "POST", "/login", None, form, headers | {"Origin": server.policy["url"]}
        )
        assert answer.headers["Set-Cookie"].endswith("; Secure")
        assert "max-age" in answer.headers["Strict-Transport-Security"]
        assert audit(server)[0]["address"] == "192.0.2.7"
        # As HAProxy adds it: in a header of its own, after the client's.
        twice = {"X-Forwarded-For": "claimed", "x-forwarded-for": "192.0.2.8"}
        server.call("GET", "/v1/tokens", "admin", headers=twice)
        assert audit(server)[0]["address"] == "192.0.2.8"
        assert server.call("POST", "/login", None, form, {"Origin": server.url}).status == 403


@pytest.mark.parametrize(
    ("method", "path", "status", "cause"),
    [
        ("GET", "/nothing", 404, "no route"),
        ("GET", "/v1/packages/x/files/..%2f..%2fsecret.key", 404, "no route"),
        ("GET", "/v1/session%00", 400, "not UTF-8"),
        ("GET", "/v1/session?app=a%00b", 400, "not UTF-8"),
        ("GET", "/v1/session?app=%c3", 400, "not UTF-8"),
        ("GET", "/v1/session?app=a&app=b", 400, "twice"),
        ("PUT", "/v1/session", 405, "only GET"),
    ],
)
def test_bad_requests_name_their_cause(local, method, path, status, cause):
    answer = local.call(method, path)
    assert answer.status == status and cause in answer.json["error"]
    assert answer.headers["X-Content-Type-Options"] == "nosniff"
    assert "default-src 'none'" in answer.headers["Content-Security-Policy"]


def test_a_stranger_learns_of_no_route_and_can_send_little(local):
    assert local.call("GET", "/nothing", None).status == 401
    assert local.call("POST", "/login", None, bytes(17000)).status == 413
    assert local.call("HEAD", "/healthz", None).status == 200


def test_metrics_count_what_happened(server):
    body = seal(pack(package("a")), server.public_key)
    assert [
        server.post(body, hex_id("a"), token).status for token in ("upload", "upload", None)
    ] == [201, 200, 401]
    server.drain()
    metrics, route = server.metrics(), 'route="POST /v1/packages"'
    for status in (201, 200, 401):
        assert metrics[f'vivace_http_responses_total{{{route},status="{status}"}}'] == 1
    assert metrics[f'vivace_http_seconds_bucket{{{route},le="+Inf"}}'] == 3
    assert metrics["vivace_stored_bytes_total"] == len(body)
    assert metrics["vivace_queued_packages"] == 0
