"""numba compiles a kernel again only when its own file changes, so it may use no other."""

import ast
from pathlib import Path

import crowdview


def names_in(*nodes):
    return {name.id for node in nodes for name in ast.walk(node) if isinstance(name, ast.Name)}


def borrowed_by_kernels(source):
    """What they use from other files of ours, directly or through a constant made from it."""
    foreign, found = set(), set()
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("crowdview"):
            foreign |= {alias.asname or alias.name for alias in node.names}
        elif isinstance(node, ast.Assign) and names_in(node.value) & foreign:
            foreign |= names_in(*node.targets)
        elif isinstance(node, ast.FunctionDef) and "njit" in ast.unparse(node.decorator_list):
            found |= names_in(*node.body) & foreign
    return found


def test_a_borrowed_constant_is_noticed():
    assert borrowed_by_kernels("from crowdview.a import A\nB = A\n@njit\ndef f(): B") == {"B"}


def test_no_kernel_uses_another_file():
    files = Path(crowdview.__file__).parent.rglob("*.py")
    sources = {file: text for file in files if "njit" in (text := file.read_text("utf-8"))}
    borrowed = {file: borrowed_by_kernels(source) for file, source in sources.items()}
    assert {file: names for file, names in borrowed.items() if names} == {}
