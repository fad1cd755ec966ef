import pytest
from runs import app, compare, names, result, write_sides


@pytest.fixture(scope="module")
def slower(tmp_path_factory):
    """parse goes from 20 to 25 ms, and so load from 23 to 28."""
    folder = tmp_path_factory.mktemp("slower")
    write_sides(folder, app(), app(parse=25))
    return folder


@pytest.mark.parametrize(
    "budgets, regressions",
    [
        (["parse=+6ms"], []),
        (["parse=+30%"], []),
        (["parse=+10%"], ["parse"]),
        (["parse=26ms"], ["parse"]),
        (["parse=+6ms", "parse=24ms"], ["parse"]),
        (["parse=+6ms", "dr*=29ms"], ["draw"]),
        (["load=+2ms"], ["parse", "load"]),
        (["*=+10%"], ["parse", "load"]),
    ],
)
def test_budgets_decide(slower, budgets, regressions):
    options = [f"--budget={budget}" for budget in budgets]
    found = result(slower, "regression" if regressions else "no_regression", *options)
    assert names(found["regressions"]) == regressions


def test_noise_does_not_break_a_budget_of_no_increase(tmp_path):
    write_sides(tmp_path, app(), app())
    result(tmp_path, "no_regression", "--budget", "*=+0")


@pytest.mark.parametrize("budget", ["prase=1s", "startup=1s"])
def test_a_budget_that_matches_nothing_does_not_pass(slower, budget):
    found = result(slower, "no_evidence", "--budget", "parse=+50%", "--budget", budget)
    assert "could not be checked" in found["headline"]


FILE = """# Agreed limits
min_effect: "50 %"
budget { method: "load" measure: SELF max: "4ms" }
budget { method: "load" max: "27 ms" }
"""


@pytest.mark.parametrize("text", [FILE, "\ufeff" + FILE.replace("\n", "\r\n")])
def test_a_file_of_budgets(slower, tmp_path, text):
    (tmp_path / "budgets").write_bytes(text.encode())
    found = result(slower, "regression", "--budgets", tmp_path / "budgets")
    assert [budget["exceeded"] for budget in found["budgets"]] == [False, True]
    assert found["headline"] == "Regression: load is over its budget."


@pytest.mark.parametrize(
    "text, words",
    [
        ('budget { metod: "a" }', "budgets:1:10: Budget has no field 'metod'; did you mean"),
        ('budget { method: "a" }', "the budget of a: it needs max or max_increase"),
        ("", "holds no budget"),
        ('budget { max: "1s" }', "needs a method"),
        ('budget { method: "a" max: "1,5ms" }', "'1,5ms' needs one of the units"),
        ('startup_budget { max_increase: "-5%" }', "'-5%' is not a share"),
    ],
)
def test_a_bad_file_of_budgets(slower, tmp_path, text, words):
    (tmp_path / "budgets").write_text(text)
    assert words in compare(slower, "--budgets", tmp_path / "budgets", status=2).stderr
