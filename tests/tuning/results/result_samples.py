"""Builds logs and reports of invented runs."""

import json
from pathlib import Path
from xml.sax.saxutils import quoteattr

from tollint.tuning.results.read import read_results

ROWS = [(-4.0, 0.5), (1.0, 0.4), (2.0, 0.3), (0.5, 0.2), (3.0, 0.1)]
CONFIG_SKIP = "[arch gfx942:xnack-] too slow"


def block(rows=ROWS, mismatched=8, tensor="Add_0::Z", tolerance="atol=0.001 rtol=1e-02"):
    lines = "".join(f"      [0, 1]: ref={ref}, impl=7, diff={diff}\n" for ref, diff in rows)
    return (
        f"Failed\n\nComparison FAILED\n  Tensor: {tensor} (UID 4, output)\n  Shape:  [10, 20]  HALF\n"
        f"  Tolerance: {tolerance}\n    Total elements: 200\n    Mismatched:     {mismatched} (4.00%)\n"
        f"    Worst mismatches:\n{lines}"
    )


def passing(name, verifier="gpu_ref"):
    return f"[ RUN      ] {name}\n[ VERIFIER ] {verifier}: a.json\n[       OK ] {name} (3 ms)\n"


def said(*messages, kind="Failure"):
    return "".join(f"add.cpp:12: {kind}\n{message}\n\n" for message in messages)


def failing(name, *messages):
    return f"[ RUN      ] {name}\n{said(*messages or [block()])}[  FAILED  ] {name} (3 ms)\n"


def skipping(name, message=CONFIG_SKIP):
    return f"[ RUN      ] {name}\n{said(message, kind='Skipped')}[  SKIPPED ] {name} (0 ms)\n"


def closing(total):
    return f"[==========] {total} tests from 1 test suite ran. (9 ms total)\n"


def run(*tests):
    return (
        f"[==========] Running {len(tests)} tests from 1 test suite.\n{''.join(tests)}"
        f"[----------] Global test environment tear-down\n{closing(len(tests))}"
    )


def summary(arch="gfx942", engine="ONE", platform="linux"):
    body = {"support_claim_summary": {"run": {"arch": arch, "engine": engine, "platform": platform}}}
    return f"==== SUPPORT CLAIM SUMMARY ====\n{json.dumps(body, indent=2)}\n"


def numbered(number, text):
    return "".join(f"{number}: {line}" for line in text.splitlines(keepends=True))


def ctest(output, verdict="***Failed", flags='"--test-engine" "ONE"', after=""):
    return (
        f"Test project /b\n    Start 1: one-integration\n{numbered(1, f'Test command: /b/t {flags}')}\n"
        f"{numbered(1, output)}1/1 Test #1: one-integration ...{verdict}    0.20 sec\n{after}\n"
        "0% tests passed, 1 tests failed out of 1\n"
    )


MIXED = run(passing("S.good"), failing("S.bad"), skipping("S.left")) + summary()
BRIEF = (
    f"{said(block())}[  FAILED  ] S.bad (3 ms)\n{said(CONFIG_SKIP, kind='Skipped')}{closing(3)}"
    f"[  PASSED  ] 1 test.\n[  SKIPPED ] 1 test.\n{summary()}"
)


def json_report(message=None, time="1s"):
    ran = {"status": "RUN", "result": "COMPLETED", "time": time}
    tests = [
        {"name": "good", **ran, "failures": "a recorded property"},
        {"name": "bad", **ran, "failures": [{"failure": f"add.cpp:12\n{message or block()}"}]},
        {"name": "left", **ran, "result": "SKIPPED", "skipped": [{"message": f"add.cpp:3\n{CONFIG_SKIP}"}]},
        {"name": "DISABLED_off", "status": "NOTRUN", "result": "SUPPRESSED"},
    ]
    return json.dumps({"tests": 1234, "testsuites": [{"name": "S", "testsuite": tests}]}, indent=1)


def xml_report(more=""):
    failure, skip = quoteattr(f"add.cpp:12\n{block()}"), quoteattr(f"add.cpp:3\n{CONFIG_SKIP}")
    return f"""<?xml version="1.0"?><testsuites><testsuite name="S">
        <testcase name="good" status="run" result="completed"/>
        <testcase name="bad" status="run" result="completed"><failure message={failure}/></testcase>
        <testcase name="left" status="run" result="skipped"><skipped message={skip}/></testcase>
        <testcase name="DISABLED_off" status="notrun" result="suppressed"/>{more}
        </testsuite></testsuites>"""


def read(*contents):
    """Save the files as `0.log`, `1.log` and so on in the current folder, and read them."""
    paths = [f"{index}.log" for index in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_results(paths)


def only(*contents):
    (runs,) = read(*contents).runs
    return runs


def outcomes(runs):
    return runs.count, runs.failures, list(runs.passed), list(runs.idle), runs.skipped
