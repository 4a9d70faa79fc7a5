import pytest

from tollint.errors import TollintError
from tollint.names.listing import read_listing


@pytest.fixture
def read(corpus):
    return lambda name: read_listing((corpus / "gtest-output" / name).read_bytes(), name)


@pytest.mark.parametrize(
    ("file", "kind", "true_names", "fakes"),
    [
        ("expected-names.txt", "listing", 79, set()),
        ("list-clean.txt", "listing", 79, set()),
        ("list.txt", "listing", 79, set()),
        ("list-ambiguous.txt", "listing", 79, {"Initializing.done"}),
        ("list.xml", "listing", 79, set()),
        ("list.json", "listing", 79, set()),
        ("list-filtered.json", "log", 16, set()),
        ("run.json", "log", 79, set()),
        ("run.log", "log", 75, {"Ghost.InRunLog"}),
        ("ctest-show-only.json", "log", 78, set()),
    ],
)
def test_real_output_gives_the_true_names(corpus, read, file, kind, true_names, fakes):
    expected = set((corpus / "gtest-output" / "expected-names.txt").read_text("utf-8").splitlines())
    source = read(file)
    names = set(source.names)
    assert (source.kind, len(names & expected), names - expected) == (kind, true_names, fakes)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("ctest-N.txt", "CTest's names"),
        ("ctest-junit.xml", "CTest's names"),
        ("run-brief.log", "brief log"),
        ("TRAPS.md", "not a listing"),
    ],
)
def test_real_output_without_the_true_names_is_refused(read, file, cause):
    with pytest.raises(TollintError, match=cause):
        read(file)


@pytest.mark.parametrize("file", ["list.txt", "list.json", "list.xml", "run.json"])
def test_every_format_gives_the_same_values(read, file):
    values = read(file).parameters()
    assert len(values) == 46
    assert values == read("list-clean.txt").parameters()


def test_hipdnn_lists_may_be_joined(corpus):
    lists = [
        (corpus / "hipdnn" / "names" / name).read_bytes() for name in ("cpp-listing.txt", "bundle-names.txt")
    ]
    for content in (b"".join(lists), b"".join(reversed(lists))):
        source = read_listing(content, "both")
        assert (source.kind, len(source.names), source.remarks) == ("listing", 7739 + 880, [])


def test_no_config_bundle_or_source_file_passes_for_a_listing(corpus):
    files = [
        file
        for ending in ("toml", "json", "cpp")
        for top in ("hipdnn", "miopen")
        for file in (corpus / top).rglob(f"*.{ending}")
    ]
    assert files
    for file in files:
        with pytest.raises(TollintError, match="no test names"):
            read_listing(file.read_bytes(), file.name)
