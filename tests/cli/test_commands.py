"""`explain`, `resolve`, `names` and `schema`, and how every command treats the console."""

import csv
import io
import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support import ROOT, config, override, skip, sweep, validator

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, terminals or /dev/full")
TOLLINT = [sys.executable, "-m", "tollint"]


@pytest.fixture
def graded(project):
    cases = [{"id": "a", "former": "Smoke/Norm.Check/0"}, {"id": "b", "dtype": "fp8_e4m3"}]
    sweep(project, "bundles/quick/Norm", *cases, node="LayernormBackward", outputs=("DX", "DSCALE"))
    project.write("tollint.toml", 'bundles = ["bundles"]\ntests = ["tests.txt"]')
    project.names("Smoke/Conv.Check/0")
    entries = [
        override("*.a", "Smoke/*"),
        "\n# Long sums lose bits.\n# See the test plan." + override("quick_*.a", atol=0.5, rtol=0.002),
        validator("quick_*", tensors=["DS*"]),
        skip("*.a", archs=["gfx115"], platforms=["windows"], reason="hangs"),
        skip("Smoke/*", reason="=flaky"),
    ]
    project.write("E.toml", config(*entries))
    return project


def test_explain(graded, snapshot):
    assert graded.run("explain", "E.toml", "quick_Norm.a").whole == snapshot
    assert graded.json("explain", "E.toml", "quick_Norm.a", "--arch", "gfx1151") == snapshot


def test_explain_says_when_there_is_no_such_test(graded):
    assert (
        "no such test; did you mean Smoke/Conv.Check/0?"
        in graded.run("explain", "E.toml", "Smoke/Conv.Chek/0").out
    )


@pytest.mark.parametrize("form", ["text", "json", "csv"])
def test_resolve(graded, snapshot, form):
    assert graded.run("resolve", "E.toml", "--format", form).whole == snapshot


def test_resolve_applies_an_archs_skips_only_when_asked(graded):
    def skipped(*flags):
        return [test["name"] for test in graded.json("resolve", "E.toml", *flags)["tests"] if test["skip"]]

    assert (
        skipped()
        == skipped("--arch", "gfx1151")
        == skipped("--platform", "windows")
        == ["Smoke/Conv.Check/0"]
    )
    assert skipped("--arch", "gfx1151", "--platform", "windows") == ["Smoke/Conv.Check/0", "quick_Norm.a"]


@pytest.mark.parametrize(
    ("node", "dtype", "setting", "atol"),
    [
        ("Matmul", "half", "", 1e-2),
        ("BatchnormInferenceAttributesVarianceExt", "bfloat16", "", 7e-3),
        ("Novel", "float", "", 1e-3),
        ("RMSNormBackward", "half", "", None),
        ("Matmul", "fp8_e4m3", "", None),
        ("RMSNormBackward", "half", '{ node = "RMSNormBackward", atol = 4e-3, rtol = 0 }', 4e-3),
        ("Matmul", "half", '{ node = "Matmul", dtype = "half", atol = 2e-2, rtol = 0 }', 2e-2),
        ("Matmul", "float", '{ node = "Matmul", dtype = "half", atol = 2e-2, rtol = 0 }', 1e-5),
    ],
)
def test_defaults(project, node, dtype, setting, atol):
    sweep(project, "bundles/quick/Op", {"id": "a", "dtype": dtype}, node=node)
    project.write("E.toml", config())
    project.write("tollint.toml", f'bundles = ["bundles"]\ndefaults = [{setting}]')
    assert project.json("resolve", "E.toml")["tests"][0]["outputs"][0]["atol"] == atol


def test_names_says_where_sources_disagree(project, snapshot):
    sweep(project, "bundles/quick/Conv", "a", "b", "c")
    project.write("src/a.cpp", "TEST_P(Conv, Check) {}\nINSTANTIATE_TEST_SUITE_P(Smoke, Conv, V);")
    project.names("quick_Conv.a", "Extra.x", path="ci.txt")
    flags = ["--tests", "ci.txt", "--bundles", "bundles", "--sources", "src"]
    run = project.run("names", *flags)
    assert run.whole == snapshot
    assert project.json("names", "--tests", "-", stdin=run.out.encode())["names"] == run.out.split()


@posix_only
def test_names_from_a_binary(project):
    project.write(
        "fake", '#!/bin/sh\n[ "$1" = --gtest_list_tests ] && printf "B.\\n  x\\nA.\\n  y\\n"\n'
    ).chmod(0o755)
    project.write("slow", "#!/bin/sh\nsleep 60\n").chmod(0o755)
    assert project.run("names", "--from-binary", "./fake").out == "A.y\nB.x\n"
    assert project.run("names", "--from-binary", "./slow", "--timeout", "0.2").status == 2


def test_schema_prints_the_config_schema(project):
    assert json.loads(project.run("schema").out) == json.loads(
        (ROOT / "schemas/config.schema.json").read_bytes()
    )


HOSTILE = "\x1b[2J\n::error::x\r##[error]\u202e"


def test_users_text_stays_text(project):
    project.names("A.x")
    project.write("old.toml", config())
    project.write("E.toml", config(skip("A.*", HOSTILE, reason=HOSTILE), skip("A.*", reason="::error::x")))
    commands = ["check E.toml", "explain E.toml A.x", "resolve E.toml", "diff --no-index old.toml E.toml"]
    for command in commands:
        out = project.run(*command.split()).out
        assert "\\x1b[2J" in out and "##[" not in out
        assert all(line.isprintable() and not line.lstrip().startswith("::") for line in out.splitlines())


@pytest.mark.parametrize("reason", ["=1+1", "+1", "-1", "@A1", " =1"])
def test_a_csv_cell_is_never_a_formula(project, reason):
    project.names("A.x")
    project.write("E.toml", config(skip("A.*", reason=reason)))
    [row] = csv.DictReader(io.StringIO(project.run("resolve", "E.toml", "--format", "csv").out))
    assert row["skip_reason"] == f"'{reason}"


def test_a_cp1252_console(project):
    project.write("E.toml", config(skip("A.→:B")))
    run = project.run("check", env={"PYTHONIOENCODING": "cp1252"})
    assert run.status == 1 and "\\u2192" in run.out


def on_a_terminal(*arguments, **environment):
    import pty

    reader, terminal = pty.openpty()
    subprocess.run([*TOLLINT, *arguments], stdout=terminal, env=os.environ | {"TERM": "xterm"} | environment)
    os.close(terminal)
    with open(reader, "rb", buffering=0) as screen:
        return screen.read(4096)


@posix_only
def test_colour_only_on_a_terminal_that_wants_it(project):
    project.write("E.toml", config())
    assert b"\x1b[" in on_a_terminal("check")
    assert b"\x1b[" not in on_a_terminal("check", NO_COLOR="1") + project.run("check").out.encode()


@posix_only
def test_a_closed_pipe(project):
    project.names(*(f"Suite.test_{n}" for n in range(50_000)))
    process = subprocess.Popen([*TOLLINT, "names"], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert process.stdout.readline() == b"Suite.test_0\n"
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_to_a_full_disk(project):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*TOLLINT, "schema"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "error: No space left on device\n")


@posix_only
def test_ctrl_c(project):
    os.mkfifo("pipe")
    process = subprocess.Popen(
        [*TOLLINT, "names", "--tests", "pipe"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with open("pipe", "w"):  # returns once tollint is reading
        process.send_signal(signal.SIGINT)
    assert (process.stderr.read(), process.wait()) == (b"", 130)


@posix_only
@pytest.mark.parametrize("case", ["stars", "loop", "dotted", "entities", "json", "aliases"])
def test_hostile_input_ends_under_a_memory_cap(project, case):
    import resource

    project.write("c/E.toml", config(skip("*a" * 8 + "*b", "*a?" * 8 + "*b")))
    project.names("A." + "a" * 9000, path="c/tests.txt")
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    aliases = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12))
    if case == "loop":
        os.symlink(".", "c/again")
        os.symlink("self.toml", "c/self.toml")
    elif case != "stars":
        path, content = {
            "dotted": ("c/E.toml", config("a" + ".a" * 20_000 + " = 1")),
            "entities": (
                "c/tests.txt",
                f'<?xml version="1.0"?><!DOCTYPE t [<!ENTITY e0 "x">{entities}]><testsuites name="&e12;"/>',
            ),
            "json": ("c/tests.txt", '{"testsuites":' + "[" * 200_000),
            "aliases": ("c/test_categories_integration.yaml", aliases),
        }[case]
        project.write(path, content)
    done = subprocess.run(
        [*TOLLINT, "check", "c"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
        capture_output=True,
        text=True,
        timeout=120,
    )
    if case in ("stars", "loop"):
        assert (done.returncode, done.stdout.count("[dead-filter]: 2 filters"), done.stderr) == (1, 1, "")
    else:
        assert done.returncode == 2 and done.stderr.startswith(f"error: {path}")


@pytest.mark.parametrize(
    "pasted",
    [
        "A.x/1 ",
        "[  FAILED  ] A.x/1, where GetParam() = (2) (5 ms)",
        "A.x/1  # GetParam() = 2",
        "A.x/1 (5 ms)",
    ],
)
def test_explain_takes_a_name_as_googletest_prints_it(project, pasted):
    project.write("E.toml", config(override("A.x/1")))
    assert project.json("explain", "E.toml", pasted)["override"]["line"] == 4


def test_explain_points_from_an_open_test_to_its_parameters(project):
    project.write("E.toml", config(override("A.x/1")))
    project.names("A.x/*")
    assert "rules of their own: A.x/1" in project.run("explain", "E.toml", "A.x/*").out


def test_likely_slips_get_a_note(project):
    project.write("E.toml", config())
    sweep(project, "suite/integration-test-bundles/quick/Conv", "a")
    for root in ("suite", "suite/integration-test-bundles/quick"):
        assert "did you mean suite/integration-test-bundles?" in project.run("names", "--bundles", root).err
    assert "gfx924 is no GPU" in project.run("check", "--arch", "gfx924").err
    assert "Did you mean 'check'?" in project.run("chek").err
