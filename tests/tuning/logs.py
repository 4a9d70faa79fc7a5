"""Writes the harness's logs by hand, for the cases that need exact numbers."""

import json


def block(*rows, at=(1e-5, 1e-5), tensor="C", dtype="FLOAT", total=1000, mismatched=None):
    """One failing output. A row is `(ref, diff)`."""
    mismatched = len(rows) if mismatched is None else mismatched
    listed = "".join(f"      [0]: ref={ref:e}, impl={ref + diff:e}, diff={diff:e}\n" for ref, diff in rows)
    return (
        f"harness.cpp:1: Failure\nFailed\n\nComparison FAILED\n  Tensor: {tensor} (UID 1, output)\n"
        f"  Shape:  [{total}]  {dtype}\n  Tolerance: atol={at[0]:g} rtol={at[1]:g}\n"
        f'  Tensor diff for "{tensor}":\n    Total elements: {total}\n'
        f"    Mismatched:     {mismatched} ({mismatched / total:.2%})\n    Worst mismatches:\n{listed}\n"
    )


def fails(test, *blocks):
    return f"[ RUN      ] {test}\n{''.join(blocks)}[  FAILED  ] {test} (0 ms)\n"


def needs(test, diff, **keys):
    """A test with one element that is off by `diff` where the reference is 0."""
    return fails(test, block((0, diff), **keys))


def passes(test, verifier="cpu_ref"):
    return f"[ RUN      ] {test}\n[ VERIFIER ] {verifier}: sweep.json\n[       OK ] {test} (0 ms)\n"


def skips(test, message):
    return f"[ RUN      ] {test}\nharness.cpp:1: Skipped\n{message}\n\n[  SKIPPED ] {test} (0 ms)\n"


def log(*results, arch="gfx942", platform="linux", engine="E_ENGINE", head=""):
    size = f"{len(results)} tests from 1 test suite"
    run = {"support_claim_summary": {"run": {"arch": arch, "engine": engine, "platform": platform}}}
    summary = f"==== SUPPORT CLAIM SUMMARY (ENFORCING) ====\n{json.dumps(run, indent=2)}\n" if arch else ""
    return (
        f"{head}[==========] Running {size}.\n[----------] Global test environment set-up.\n"
        f"{''.join(results)}[==========] {size} ran. (0 ms total)\n{summary}"
    )
