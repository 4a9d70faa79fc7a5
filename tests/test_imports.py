from graphlib import TopologicalSorter

import grimp


def test_no_package_and_its_own_modules_import_each_other():
    """import-linter finds the circles among siblings. This also finds one through a package's `__init__`."""
    graph = grimp.build_graph("tollint", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules
