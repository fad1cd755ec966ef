import random
import select
import socket
import subprocess

import pytest
from field_device import ROUTE_HEADER, assert_whole, boot_time, faults
from field_receiver import TOKEN, Receiver, make_certificate
from harness import SANITIZED
from tracing_service import PATIENCE

DAY = 24 * 3600
SENT = ("sent", "HTTP 201")


def outcomes(results):
    return [outcome for outcome, _ in results]


def test_a_package_travels_sealed_and_arrives_as_it_was(device, receiver):
    (package_id,) = device.capture()
    package = device.packages()[package_id]
    (package / "log_excerpt.txt").write_bytes(random.Random(1).randbytes(3 << 20))
    files = {path.name: path.read_bytes() for path in package.iterdir()}
    assert device.upload() == [SENT]
    assert receiver.stored == {package_id: files}
    assert files["log_excerpt.txt"][5000:5016] not in receiver.posts[0][1]
    assert device.upload() == []


def test_it_waits_for_the_network_the_battery_and_the_heat(device, receiver):
    def assert_waits(reason):
        assert device.upload() == [("deferred", reason)]

    device.capture()
    for interface, uevent, link, kind in [
        ("rmnet0", "", 519, "cellular"),
        ("wwan0", "DEVTYPE=wwan", 1, "cellular"),
        ("eth0", "", 1, "ethernet"),
        ("tun0", "", 65534, "other"),
    ]:
        device.set_network(interface, uevent, link)
        assert_waits(f"the network is {kind}, and the policy is wifi_only")
    device.set_files("proc/net", route=ROUTE_HEADER)
    assert_waits("the network is none, and the policy is wifi_only")
    device.set_network("wlan0", "DEVTYPE=wlan")
    device.set_battery(percent=19)
    assert_waits("the battery is at 19%, below 20%")
    device.set_battery(celsius=46)
    assert_waits("the battery is at 46 C, above 45 C")
    device.set_battery()
    device.set_files("sys/firmware/acpi", platform_profile="low-power")
    assert_waits("background work is restricted")
    device.set_files("sys/firmware/acpi", platform_profile="balanced")
    assert receiver.posts == []
    assert device.upload() == [SENT]


def test_the_network_is_that_of_the_best_default_route(device):
    device.set_network("wwan0", "DEVTYPE=wwan")
    routes = [("wlan0", "0001A8C0", 0), ("wlan0", "00000000", 600), ("wwan0", "00000000", 100)]
    lines = [f"{name}\t{to}\t00000000\t0003\t0\t0\t{metric}\t0\n" for name, to, metric in routes]
    device.set_files("proc/net", route=ROUTE_HEADER + "".join(lines))
    assert device.status()["network"] == "cellular"
    anywhere = f"{0:032} 00 {0:032} 00 {0:032}"
    unreachable = f"{anywhere} 00000001 00000001 00000000 00200200       lo"
    default = f"{anywhere} 00000400 00000001 00000000 00000003    wlan0"
    device.set_files("proc/net", route=ROUTE_HEADER, ipv6_route=f"{unreachable}\n{default}")
    assert device.status()["network"] == "wifi"


def test_both_its_own_policy_and_todays_must_agree(device, receiver):
    device.set_network("eth0")
    device.capture()
    device.configure(upload_policy={"network": "approved_only", "approved_networks": ["eth0"]})
    device.capture()
    device.configure(upload_policy={"network": "never"})
    assert outcomes(device.upload()) == ["deferred", "deferred"]
    device.configure(upload_policy={"network": "any"})
    assert outcomes(device.upload()) == ["deferred", "sent"]


def test_the_daily_quota_holds_whatever_the_clock_does(device, receiver):
    ids = device.capture(5)
    assert outcomes(device.upload()) == ["sent"] * 3 + ["deferred"] * 2
    for jump in (30 * DAY, -30 * DAY):
        refusal = ("deferred", "daily_device_quota of 3 is used up")
        assert device.upload(env=faults(WALL_SHIFT=jump)) == [refusal] * 2
    assert device.upload(env=faults(BOOT_SHIFT=DAY + 60)) == [SENT] * 2
    assert [package_id for package_id, _ in receiver.posts] == ids


def test_a_dead_network_backs_off_and_loses_nothing(device, receiver):
    ids = device.capture(2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"https://127.0.0.1:{closed.getsockname()[1]}"
        device.configure(server=receiver.settings | {"url": url})
        for longest in (30, 60, 120, 240):
            start = boot_time()
            assert outcomes(device.upload("--now", status=1)) == ["failed", "deferred"]
            left = device.status()["retry_in_s"]
            assert longest / 2 - (boot_time() - start) / 1e9 <= left <= longest
    device.configure(server=receiver.settings)
    assert outcomes(device.upload(env=faults(WALL_SHIFT=DAY))) == ["deferred"] * 2
    assert device.upload(env=faults(BOOT_SHIFT=241)) == [SENT] * 2
    assert sorted(receiver.stored) == sorted(ids)


@pytest.mark.parametrize(
    "status, headers",
    [
        (429, {"Retry-After": "7200"}),
        (
            503,
            {
                "date": "Mon, 01 Jan 2001 10:00:00 GMT",
                "retry-after": "Mon, 01 Jan 2001 12:00:00 GMT",
            },
        ),
    ],
)
def test_retry_after_is_honoured(device, receiver, status, headers):
    device.capture()
    receiver.plans = [{"status": status, "headers": headers.items()}]
    assert device.upload(status=1) == [("failed", f"HTTP {status}")]
    assert outcomes(device.upload("--now", env=faults(BOOT_SHIFT=7000))) == ["deferred"]
    assert device.upload(env=faults(BOOT_SHIFT=7201)) == [SENT]


def test_a_proxy_neither_sees_the_token_nor_speaks_for_the_server(device, receiver):
    device.capture()
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy.settimeout(PATIENCE)
        env = {"https_proxy": f"http://127.0.0.1:{proxy.getsockname()[1]}"}
        command = [SANITIZED / "vivace", "field", "upload", "-p", device.policy_path]
        uploader = device.start(*command, env=env, stdout=subprocess.DEVNULL)
        with proxy.accept()[0] as connection, connection.makefile("rb") as lines:
            request = b"".join(iter(lines.readline, b"\r\n"))
            connection.sendall(b"HTTP/1.1 503 Busy\r\nRetry-After: 7200\r\n\r\n")
    assert request.startswith(b"CONNECT 127.0.0.1:") and TOKEN.encode() not in request
    assert uploader.wait(PATIENCE) == 1
    assert device.upload("--now") == [SENT]


def test_a_lost_answer_makes_no_duplicate_and_costs_no_more_quota(device, receiver):
    device.configure(upload_policy={"daily_device_quota": 1})
    first, _ = device.capture(2)
    receiver.plans = [{"hangs_up": True}]
    assert outcomes(device.upload(status=1)) == ["failed", "deferred"]
    assert sorted(device.upload("--now"))[1] == ("sent", "HTTP 200")
    assert [package_id for package_id, _ in receiver.posts] == [first, first]


@pytest.mark.parametrize(
    "plan",
    [
        {"status": 200, "content": "Welcome"},
        {"status": 400, "content": {}},
        {"status": 401},
        {"status": 500},
        {"status": 307, "headers": [("Location", "/v1/packages")]},
    ],
)
def test_only_the_servers_word_removes_a_package(device, receiver, plan):
    device.capture()
    receiver.plans = [plan]
    assert outcomes(device.upload(status=1)) == ["failed"]
    assert (len(device.packages()), len(receiver.posts)) == (1, 1)


def test_a_package_that_cannot_go_does_not_hold_up_the_others(device, receiver):
    device.configure(upload_policy={"daily_device_quota": 10})
    _, refused, damaged, good = device.capture(4)
    (device.packages()[damaged] / "trace_stats.json").unlink()
    refusal = {"package_id": refused, "error": "too\x1b large"}
    receiver.plans = [{"status": 500}, {"status": 413, "content": refusal}, {}, {"status": 500}]
    device.upload(status=1)
    assert device.upload("--now", status=1)[0] == ("dropped", "HTTP 413: too\\x1b large")
    assert good in receiver.stored and len(device.packages()) == 1


def test_tls_is_verified(device):
    device.capture()
    wrong_name = Receiver(device, "DNS:elsewhere.invalid")
    assert "subject name" in device.upload(status=1)[0][1]
    receiver = Receiver(device)
    for authority in (None, str(make_certificate(device.new_file()))):
        device.configure(server=receiver.settings | {"ca_file": authority})
        assert "certificate" in device.upload("--now", status=1)[0][1]
    assert wrong_name.posts == receiver.posts == []


def test_unusable_server_settings_are_refused(device, receiver):
    device.capture()
    for change, message in [
        ({"url": receiver.settings["url"].replace("https", "http")}, "https://"),
        ({"url": receiver.settings["url"] + "/?app=1"}, "https://HOST"),
        ({"url": "https://127.0.0.1:port"}, "https://HOST"),
        ({"ca_file": "gone"}, "gone: No such file"),
        ({"public_key": "abcd"}, "64 hex digits"),
        ({"token_file": str(device.new_file("a\r\nX-Injected: 1"))}, "the token alone"),
        ({"token_file": "gone"}, "No such file"),
    ]:
        device.configure(server=receiver.settings | change)
        assert message in device.field("upload", status=2).stderr
    token = device.new_file(f"\ufeff{TOKEN}\r\n")
    url = receiver.settings["url"] + "/"
    device.configure(server=receiver.settings | {"token_file": token.name, "url": url})
    assert device.upload() == [SENT]


def test_an_upload_is_alone_and_breaks_off_when_wifi_goes(device, receiver):
    device.capture()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"https://127.0.0.1:{silent.getsockname()[1]}"
        device.configure(server=receiver.settings | {"url": url})
        command = [SANITIZED / "vivace", "field", "upload", "-p", device.policy_path, "--watch"]
        uploader = device.start(*command, stdout=subprocess.PIPE)
        assert select.select([silent], [], [], PATIENCE)[0]
        assert "another upload is under way" in device.field("upload", status=2).stderr
        device.capture()
        device.set_network("wwan0", "DEVTYPE=wwan")
        assert "broken off: the network is" in uploader.stdout.readline()
        assert uploader.poll() is None


def test_files_of_others_in_the_folder_are_left_alone(device, receiver):
    theirs = [device.state / name for name in ("work/a.txt", "work/b/c", "spool/d", "draft")]
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    device.capture()
    assert device.upload() == [SENT]
    assert [path.read_text() for path in theirs] == ["mine"] * 4


def test_the_spool_is_capped_by_bytes(device):
    device.capture()
    cap = int(device.status()["packages"][0]["bytes"] * 3.5)
    device.configure(spool_max_bytes=cap, daily_quotas={"per_device": 100})
    ids = [device.capture()[0] for _ in range(5)]
    assert list(device.packages()) == ids[-3:]
    assert sum(path.stat().st_size for path in device.state.glob("spool/*/*")) <= cap
    for package in device.packages().values():
        assert_whole(package)


def test_the_spool_is_capped_by_age(device, receiver):
    device.configure(upload_policy={"network": "never", "retention_days": 2})
    device.capture()
    device.configure(upload_policy={"network": "never", "retention_days": 14})
    device.capture()
    assert len(device.upload(env=faults(WALL_SHIFT=100 * DAY))) == 2
    assert len(device.upload(env=faults(BOOT_SHIFT=2 * DAY + 60))) == 1
    device.reboot()
    assert device.upload(env=faults(WALL_SHIFT=15 * DAY)) == []
    assert list(device.state.glob("*/*")) == []
