"""examples/startup-app: `vivace analyze` finds each of its four faults."""

from harness import ROOT, vivace

from jvm import AGENT, java, javac, run

EXAMPLE = ROOT / "examples/startup-app"


def assert_four_faults(text):
    findings = " ".join(text.split())
    assert "com.example.startup.Catalog.<clinit>" in findings
    assert "Object.wait" in findings and "RemoteSettings.awaitTheme" in findings
    assert "held by database-migration in com.example.startup.Database.migrate" in findings
    assert "search-indexer" in findings


def test_without_scheduling_data(tmp_path, trace):
    javac(tmp_path, EXAMPLE.rglob("*.java"))
    agent = f"-javaagent:{AGENT}=include=com.example"
    java([tmp_path], agent, "com.example.startup.App", trace=trace)
    report = vivace("analyze", trace).stdout
    assert_four_faults(report.split("Findings")[1].split("\n\n")[0])


def test_its_script(tmp_path):
    # On a loaded machine, waiting for a CPU rightly pushes some of them out of the first findings.
    assert_four_faults(run(EXAMPLE / "run.sh", tmp_path).stdout)
