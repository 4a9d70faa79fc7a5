import codecs
import json
import random
from contextlib import closing

import pytest

from tollint.errors import TollintError
from tollint.names.bundles import read_bundles, reader
from tollint.names.model import Graph, Output
from tollint.tree.disk import Disk
from tollint.tree.repo import Repo
from tollint.tree.revisions import commit_tree, sides


def tensor(uid, name="", data_type="float", virtual=False):
    return {"uid": uid, "name": name, "data_type": data_type, "virtual": virtual, "dims": [2, 2]}


TEMPLATE = {
    "nodes": [
        {"type": "MatmulAttributes", "outputs": {"c_tensor_uid": 1, "aux_tensor_uid": None, "axis": 0}},
        {"type": "PointwiseAttributes", "outputs": {"out_0_tensor_uid": 2}},
    ],
    "tensors": [tensor(0, "A"), tensor(1, "C", virtual="${case.fused.on}"), tensor(2, "Y", "${case.dtype}")],
}
SINGLE = {"nodes": [{"type": "ReductionAttributes", "out_tensor_uid": 7}], "tensors": [tensor(7)]}


def case(id, dtype="half", fused=True, **keys):
    return {"id": id, "values": {"fused": {"on": fused}, "tensors": [{"uid": 2, "dtype": dtype}]}, **keys}


def sweep(project, folder, *cases, template=TEMPLATE):
    project.write(f"bundles/{folder}/graph.template.json", json.dumps(template))
    return project.write(f"bundles/{folder}/sweep.json", json.dumps({"cases": cases}, indent=1))


def read(project):
    return read_bundles(Disk(), project.root / "bundles", {})


def graphs_of(source):
    return {name: facts.graph._replace(ports=()) for name, facts in source.facts().items() if facts.graph}


def refusal(project):
    with pytest.raises(TollintError) as caught:
        read(project)
    return caught.value.message


def outputs(project, *arguments, **options):
    sweep(project, "S", *arguments, **options)
    return {name: list(graph.outputs) for name, graph in graphs_of(read(project)).items()}


def test_names(project):
    sweep(project, "quick/Mat-mul", case("a.1"), case("é/2"))
    sweep(project, "quick/Mat-mul/inner", case("b"))
    graphs = ["top", "full/Réd/net.v2", "full/metadata", "full/meta.x"]
    others = ["quick/Mat-mul/golden/a/x", "full/meta", "full/a.meta", "full/a.support", "full/sweep", "full/"]
    for stem in graphs + others:
        project.write(f"bundles/{stem}.json", "{}")
    project.write("bundles/full/shout.JSON", "{}")
    assert sorted(read(project).names) == [
        "bundles.top",
        "full.meta_x",
        "full.metadata",
        "full_R__d.net_v2",
        "quick_Mat_mul.___2",
        "quick_Mat_mul.a_1",
        "quick_Mat_mul_inner.b",
    ]


def test_a_tree_without_tests_is_empty(project):
    assert (read(project).kind, read(project).names, graphs_of(read(project))) == ("bundles", [], {})


def test_a_loop_of_links_ends(project):
    folder = sweep(project, "S", case("a")).parent
    try:
        (folder / "up").symlink_to(folder.parent)
        (folder.parent / "self.json").symlink_to("self.json")
    except OSError:
        pytest.skip("this system does not allow links")
    assert read(project).names == ["S.a"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b'{"cases": [', "it ends too early"),
        (b'{"cases": [\n{"id": "a"},\n]}', "line 3 is not JSON (trailing comma in array)"),
        (b'{"cases": [], "x": NaN}', "line 1 is not JSON (invalid character)"),
        (b'{"cases": [],\n"x": "\xe9"}', "line 2 is not UTF-8"),
        ('{"cases": []}'.encode("utf-16"), "it is saved as UTF-16 or UTF-32, not UTF-8"),
        ('{"cases": []}'.encode("utf-16-le"), "it is saved as UTF-16 or UTF-32, not UTF-8"),
        pytest.param(b'{"x": ' + b"[" * 500_000, "it is nested too deeply", id="deep"),
        (b"[]", 'it has no "cases" array'),
        (b'{"cases": {}}', 'it has no "cases" array'),
        (b'{"cases": [3]}', 'case 1 has no "id" that is a string'),
        (b'{"cases": [{"id": "a"}, {"id": 2}]}', 'case 2, after "a", has no "id" that is a string'),
        (b'{"cases": [{"id": "a"}, {"id": "a"}]}', '2 cases have the id "a"'),
    ],
)
def test_what_stops_the_harness_is_refused(project, content, cause):
    sweep(project, "S").write_bytes(content)
    assert refusal(project) == f"bundles/S/sweep.json: {cause}"


def test_two_tests_with_one_name_are_refused(project):
    sweep(project, "a/b", case("x-1"))
    project.write("bundles/a_b/x_1.json", "{}")
    assert refusal(project) == (
        'case "x-1" of bundles/a/b/sweep.json and bundles/a_b/x_1.json are both named a_b.x_1'
    )


def test_a_sweep_in_the_root_is_refused(project):
    sweep(project, ".", case("a"))
    assert "bundles/sweep.json: the harness refuses a sweep in the root" in refusal(project)


def test_a_huge_file_is_refused(project, monkeypatch):
    monkeypatch.setattr(reader, "_LARGEST_FILE", 1000)
    sweep(project, "S", case("a" * 1000))
    assert "bundles/S/sweep.json: the file is larger" in refusal(project)


def test_a_bom_and_crlf_change_nothing(project):
    for file in sweep(project, "S", case("a")).parent.iterdir():
        file.write_bytes(codecs.BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n"))
    assert graphs_of(read(project)) == {"S.a": Graph(frozenset({"Matmul", "Pointwise"}), (("Y", "half"),))}


def test_placeholders_decide_dtypes_and_what_is_virtual(project):
    shared = {"id": "c", "values": {"fused": {"on": True}, "dtype": "bfloat16"}}
    both = case("d")
    both["values"]["dtype"] = "double"
    assert outputs(project, case("a"), case("b", "float", fused=False), shared, both) == {
        "S.a": [("Y", "half")],
        "S.b": [("C", "float"), ("Y", "float")],
        "S.c": [("Y", "bfloat16")],
        "S.d": [("Y", "half")],
    }


def test_a_placeholder_can_stand_for_a_whole_node(project):
    values = {"node": SINGLE["nodes"][0]}
    template = {**SINGLE, "nodes": ["${case.node}"]}
    assert outputs(project, {"id": "a", "values": values}, template=template) == {"S.a": [("uid=7", "float")]}


def test_patches_set_and_then_remove(project):
    patches = [
        {"uid": 1, "set": {"virtual": False, "name": "gone", "value": 3}, "remove": ["name"]},
        {"uid": 2, "remove": ["data_type"]},
    ]
    assert outputs(project, case("a", tensor_patches=patches)) == {"S.a": [("uid=1", "float"), ("Y", None)]}


@pytest.mark.parametrize(
    "keys",
    [
        {"outputs": {"y_tensor_uid": 7}, "out_tensor_uid": 8},
        {"output_tensor_uids": [7, True], "y_tensor_uid": 8},
        {"out_tensor_uid": 7},
        {"y_tensor_uid": 7},
        {"dx_tensor_uid": 7},
    ],
)
def test_each_way_to_name_outputs(project, keys):
    graph = {"nodes": [{"type": "Op", **keys}], "tensors": [tensor(1), tensor(7), tensor(8)]}
    project.write("bundles/a/b.json", json.dumps(graph))
    assert graphs_of(read(project)) == {"a.b": Graph(frozenset({"Op"}), (Output("uid=7", "float"),))}


@pytest.mark.parametrize(
    "broken",
    [
        {"id": "b"},
        {"id": "b", "values": [], "metadata": 3},
        {"id": "b", "values": {"fused": {"on": True}, "dtype": "half", "tensors": [{"uid": 9}]}},
        case("b", fused="yes"),
        case("b", tensor_patches=[{"uid": 9}]),
        case("b", tensor_patches=[[]]),
    ],
)
def test_a_broken_case_keeps_its_name_and_spares_the_others(project, broken):
    assert outputs(project, case("a"), broken) == {"S.a": [("Y", "half")]}
    assert read(project).names == ["S.a", "S.b"]


@pytest.mark.parametrize("content", ["{", "[]", "{}", pytest.param("[" * 500_000, id="deep")])
def test_a_broken_graph_or_template_keeps_its_names(project, content):
    sweep(project, "S", case("a"))
    for path in ("S/graph.template.json", "T/b.json", "T/b.meta.json"):
        project.write(f"bundles/{path}", content)
    source = read(project)
    assert (source.names, graphs_of(source), source.former_names()) == (["S.a", "T.b"], {}, {})


def test_equal_graphs_are_one_object(project):
    sweep(project, "S", case("a"))
    sweep(project, "T", case("a"))
    facts = read(project).facts()
    assert facts["S.a"] is facts["T.a"]


@pytest.mark.parametrize(
    ("metadata", "former"),
    [
        ({"notes": "Captured from C++ graph test P/S.T_x/1", "ported_from": "A.B"}, "P/S.T_x/1"),
        ({"notes": 3, "reference_source": "c++ integration suite: P/S.T_12"}, "P/S.T/12"),
        ({"reference_source": "c++ integration suite: P/S.DISABLED_T_big"}, "P/S.DISABLED_T/big"),
        ({"reference_source": "c++ integration suite: P/S.T_x_1"}, "P/S.T_x_1"),
        ({"reference_source": "c++ integration suite: S.T_1"}, "S.T_1"),
        ({"reference_source": "c++ integration suite: S/0.T_1"}, "S/0.T_1"),
        ({"ported_from": "c++ integration suite: P/S.T_0"}, "P/S.T/0"),
        ({"ported_from": "P/S.T/0"}, "P/S.T/0"),
        ({"notes": "by hand", "reference_source": "torch.nn"}, None),
        (None, None),
    ],
)
def test_former_names(project, metadata, former):
    sweep(project, "S", case("a", metadata=metadata))
    project.write("bundles/T/b.v2.json", "{}")
    project.write("bundles/T/b.v2.meta.json", json.dumps(metadata))
    assert read(project).former_names() == ({"S.a": former, "T.b_v2": former} if former else {})


def test_content_is_what_a_case_computes(project):
    reordered = {"values": dict(reversed(case("")["values"].items())), "id": "b", "metadata": {"notes": "x"}}
    sweep(project, "S", case("a", golden={"path": "golden/a/t.dvc"}), case("other", "float"))
    sweep(project, "T", reordered, template=dict(reversed(TEMPLATE.items())))
    sweep(project, "U", case("a"), template={**TEMPLATE, "compute_data_type": "half"})
    project.write("bundles/V/a.json", json.dumps(SINGLE))
    project.write("bundles/V/b.json", json.dumps(SINGLE, indent=4, sort_keys=True))
    project.write("bundles/V/broken.json", "{")
    content = read(project).content
    assert (content("S.a"), content("V.a")) == (content("T.b"), content("V.b"))
    assert len({content("S.a"), content("S.other"), content("U.a"), content("V.a"), None}) == 5
    assert content("V.broken") is content("No.such") is None


def test_two_revisions_read_an_unchanged_file_once(repo, monkeypatch):
    sweep(repo, "Same", case("a", metadata={"ported_from": "Old.A"}))
    sweep(repo, "Changed", case("a", "float"))
    repo.write("bundles/One/a.json", json.dumps(SINGLE))
    repo.commit()
    sweep(repo, "Changed", case("b", "double"))
    cache, files_read = {}, []
    with closing(Repo(repo.root)) as git:
        old, new = sides(git)
        before = read_bundles(old, repo.root / "bundles", cache)
        assert graphs_of(before)["Changed.a"].outputs == (("Y", "float"),)
        monkeypatch.setattr(new, "read", lambda path, limit: files_read.append(path) or path.read_bytes())
        after = read_bundles(new, repo.root / "bundles", cache)
        assert graphs_of(after)["Changed.b"].outputs == (("Y", "double"),)
        assert after.facts()["Same.a"] is before.facts()["Same.a"]
        assert after.former_names() == {"Same.a": "Old.A"}
    assert {path.parent.name for path in files_read} == {"Changed"}


def test_a_changed_template_changes_the_graphs_of_an_unchanged_sweep(repo):
    sweep(repo, "S", {"id": "a"}, template=SINGLE)
    repo.commit()
    sweep(repo, "S", {"id": "a"}, template={**SINGLE, "tensors": [tensor(7, "R", "half")]})
    cache = {}
    with closing(Repo(repo.root)) as git:
        graphs = [graphs_of(read_bundles(tree, repo.root / "bundles", cache)) for tree in sides(git)]
    assert [side["S.a"].outputs for side in graphs] == [(("uid=7", "float"),), (("R", "half"),)]


def test_a_refusal_names_the_revision(repo):
    sweep(repo, "S", {})
    repo.commit()
    with (
        closing(Repo(repo.root)) as git,
        pytest.raises(TollintError, match=r"sweep.json \(in HEAD\): case 1"),
    ):
        read_bundles(commit_tree(git, "HEAD"), repo.root / "bundles", {})


def test_real_bundles(corpus):
    source = read_bundles(Disk(), corpus / "hipdnn" / "bundles", {})
    assert len(source.names) == len(graphs_of(source)) == len(set(map(source.content, source.names))) == 5
    assert set(graphs_of(source).values()) == {
        Graph(frozenset({"ConvolutionFwd", "Pointwise"}), (Output("Pointwise_2::OUT_0", "bfloat16"),)),
        Graph(frozenset({"Sdpa"}), (Output("O", "bfloat16"),)),
    }
    assert sorted(name.rpartition("/")[2] for name in source.former_names().values()) == [
        "1",
        "11",
        "13",
        "15",
    ]


def mutated(value, chance):
    if chance.random() < 0.03:
        return chance.choice(
            [None, True, 2, 1.5, "", "${case.tensors}", "${case..}", [], [[]], {}, {"uid": 2}]
        )
    if isinstance(value, dict):
        return {key: mutated(member, chance) for key, member in value.items() if chance.random() > 0.02}
    return [mutated(item, chance) for item in value] if isinstance(value, list) else value


def test_fuzz(project):
    chance, endings = random.Random(1), set()
    patched = case("b", tensor_patches=[{"uid": 1, "set": {"virtual": False}, "remove": ["name"]}])
    for _ in range(400):
        cases = [mutated(one, chance) for one in (case("a", metadata={"notes": "x"}), patched)]
        file = sweep(project, "S", *cases, template=mutated(TEMPLATE, chance))
        if chance.random() < 0.2:
            content = bytearray(file.read_bytes())
            content[chance.randrange(len(content))] = chance.randrange(256)
            file.write_bytes(content)
        try:
            source = read(project)
        except TollintError:
            endings.add("refused")
            continue
        assert {*graphs_of(source), *source.former_names(), *filter(source.content, source.names)} <= {
            *source.names
        }
        endings.add(len(graphs_of(source)))
    assert endings == {"refused", 0, 1, 2}
