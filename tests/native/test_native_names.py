import re

import pytest
from harness import query
from native import SHARED, STATIC, build, record, tree

from jvm import run

NAMES = [
    "main",
    "shop::Cart::Cart()",
    "shop::Cart::add(int)",
    "shop::Cart::add(char const*,double) const",
    "shop::Cart::total()",
    "shop::Cart::operator*(int)",
    "shop::first<int,char>(int,char)",
    "shopping::list()",
]


def names(trace):
    return [name for (name,) in query(trace, "select name from slice order by ts")]


@pytest.mark.parametrize(
    "compiler, option",
    [
        ("gcc", "-O0"),
        ("gcc", "-flto -u __cyg_profile_func_enter"),
        ("clang", "-O2"),
        ("clang", "-static"),
    ],
)
def test_names_are_demangled(tmp_path, compiler, option):
    *found, one, other = names(
        record(build(tmp_path / "app", "names.cc", *option.split(), compiler=compiler)).trace
    )
    assert found == NAMES
    assert one != other
    assert re.fullmatch(r"huge\(AnUncommonlyLongName<.{1000,2100}\.\.\.~\w{8}", one)


def library(folder, name, *options, hooks=None):
    return build(
        folder / f"{name}.so",
        "library.c",
        "-shared",
        "-fPIC",
        f"-DNAME={name}",
        *options,
        hooks=hooks,
    )


@pytest.mark.parametrize("hooks", [STATIC, SHARED], ids=["static", "shared"])
def test_libraries_that_take_each_others_addresses_keep_their_names(tmp_path, hooks):
    linked = library(tmp_path, "linked")
    for name in ["one", "two"]:
        library(tmp_path, name)
    program = build(
        tmp_path / "app",
        "loader.c",
        f"-Wl,--no-as-needed,-rpath,{SHARED.parent}",
        linked,
        hooks=hooks,
    )
    trace = record(program, linked, "./one.so", "./two.so", "./one.so").trace
    assert tree(trace) == "main[entry[linked] entry[one] entry[two] entry[one]]"


def test_the_hooks_can_be_preloaded(tmp_path):
    program = build(tmp_path / "app", "loader.c", hooks=None)
    assert (
        tree(record(program, library(tmp_path, "one"), LD_PRELOAD=SHARED).trace)
        == "main[entry[one]]"
    )


def test_plugins_can_bring_the_hooks_with_them(tmp_path):
    program = build(tmp_path / "app", "loader.c", "-fno-instrument-functions", hooks=None)
    plugins = [library(tmp_path, name, hooks=STATIC) for name in ["one", "two"]]
    assert tree(record(program, *plugins, plugins[0]).trace) == "entry[one] entry[two] entry[one]"


def test_stripped_files_give_addresses_until_their_symbols_are_at_hand(tmp_path):
    program = build(tmp_path / "app", "loader.c")
    plugin = library(tmp_path, "one", "-Wl,--build-id")
    address = int(re.search(r"(\w+) t one", run("nm", plugin).stdout)[1], 16)
    symbols = tmp_path / "one.debug"
    run("objcopy", "--only-keep-debug", plugin, symbols)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={symbols}", plugin)
    assert tree(record(program, plugin).trace) == "main[entry[one]]"
    library(tmp_path, "two", "-Wl,--build-id=0x1234").replace(symbols)
    assert tree(record(program, plugin).trace) == f"main[entry[one.so:{address:#x}]]"
    run("strip", program)
    assert re.fullmatch(r"app:0x\w+", names(record(program, plugin).trace)[0])


@pytest.fixture(scope="module")
def with_rules(tmp_path_factory):
    program = build(tmp_path_factory.mktemp("rules") / "app", "names.cc")

    def record_with(text):
        rules = program.with_name("rules.txt")
        rules.write_bytes(text if isinstance(text, bytes) else text.encode())
        return record(program, VIVACE_RULES=rules)

    return record_with


@pytest.mark.parametrize(
    "rules, kept",
    [
        ("include shop", [1, 2, 3, 4, 5, 6]),
        ("exclude shop::Cart::add\ninclude shop::Cart # the rest", [1, 4, 5]),
        ("include shop::Cart::add(char const*, double)", [3]),
        ("include *::list\ninclude shop::first", [6, 7]),
        ("include main\ninclude @Traced\ninclude-wait a\nexclude-wait b\ninclude-trivial *", [0]),
        ("\ufeff# saved on Windows\r\n\r\n  include\tmain \r\ninclude\xa0shopping", [0, 7]),
        ("include shop::Cart\nexclude-exact shop::Cart::operator*(int)", [1, 2, 3, 4]),
        ("include shop::Cart\nexclude-exact shop::Cart\nexclude-exact *", [1, 2, 3, 4, 5]),
    ],
)
def test_rules(with_rules, rules, kept):
    assert names(with_rules(rules).trace) == [NAMES[i] for i in kept]


def test_a_rule_is_found_among_thousands_that_start_alike(with_rules):
    near = [name[:size] for name in NAMES for size in range(len(name))]
    decoys = [f"include {start}{rest}\n" for start in near for rest in ("!", "~", "*~", "0*")] * 5
    rules = "".join(decoys) + "include shop::Cart::add\ninclude s*::list"
    assert names(with_rules(rules).trace) == [NAMES[i] for i in (2, 3, 7)]


@pytest.mark.parametrize(
    "rules, message",
    [
        ("include a\r\nexclud b", "rules.txt:2: unknown rule 'exclud'"),
        ("include # what", "rules.txt:1: 'include' needs a pattern"),
        ("include a".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_bad_rules_are_named_and_the_program_runs_untraced(with_rules, rules, message):
    done = with_rules(rules)
    assert message in done.stderr
    assert names(done.trace) == []
