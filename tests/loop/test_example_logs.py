"""The logs that the manual reads are what the stand-in prints. `--snapshot-update` writes them anew."""

from tests.support import ROOT

EXAMPLE = ROOT / "examples/project"
WORLD = ROOT / "examples/runs/world.toml"
DEVICES = {"gfx90a": "gfx90a:sramecc+:xnack-", "gfx942": "gfx942:sramecc+:xnack-", "gfx1201": "gfx1201"}


def test_the_example_logs_come_from_the_stand_in(project, standin, request):
    trial = project.root / "trial.toml"
    selection = "--gtest_filter=" + project.json("probe", "ENGINE", "-o", trial, cwd=EXAMPLE)["filter"]

    def log(config, arch, *flags):
        return standin.log(WORLD, config, DEVICES[arch], "--test-engine", "ENGINE", *flags)

    logs = {
        "ci.log": log(EXAMPLE / "config/ENGINE.toml", "gfx1201"),
        **{
            f"trial-{platform}.log": "".join(
                log(trial, arch, selection, "--platform", platform) for arch in DEVICES
            )
            for platform in ("linux", "windows")
        },
    }
    for name, text in logs.items():
        if request.config.getoption("--snapshot-update"):
            (EXAMPLE / "logs" / name).write_text(text, "utf-8", newline="\n")
        assert (EXAMPLE / "logs" / name).read_text("utf-8") == text
