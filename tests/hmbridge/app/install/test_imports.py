import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmbridge.app.install.imports import Resolver, specifiers
from hmbridge.app.install.tree import Tree
from tests.hmbridge.app.install.shapes import write


@pytest.mark.parametrize(
    "code",
    [
        "import A from './a'",
        'import lazy {\n  b, // it\'s b\n} from "./a";',
        "import './a'",
        "export * from'./a'",
        "const a = await import( './a' )",
        "const url = 'http://example.com'; import('./a')",
        "const quotes = /[`'\"/]\\/*/g; import('./a')",
        "const half = 1 / 2; import('./a') // from './b'",
        "/* import './b' */ const text = `\nimport './c'`; Array.from('./d'); import('./a'); import(name)",
    ],
)
def test_only_real_imports_count(code):
    assert specifiers(code) == ["./a"]


@given(st.lists(st.sampled_from(["import", "from", " ", "\n", "'", '"', "`", "/", "*", "\\", "(", "[", "a"])))
def test_any_text_can_be_scanned(pieces):
    text = "".join(pieces)
    assert all(specifier in text for specifier in specifiers(text))


def test_imports_are_followed_by_path_by_folder_and_by_name(tmp_path):
    imports = ["./b", "./c.data", "./folder", "./table.json", "entry/e", "lib", "lib/deep", "@them/tool", "@kit.ArkTS"]
    reached = {
        "entry/a.ets": "".join(f"import '{name}';" for name in imports),
        "entry/b.ts": "import './a'; import './generated';",
        "entry/c.data.ets": "",
        "entry/folder/Index.ets": "",
        "entry/table.json": "{}",
        "entry/e.ets": "",
        "lib/Main.ets": "",
        "lib/deep.js": "",
        "oh_modules/@them/tool/index.js": "",
    }
    others = {
        "entry/oh-package.json5": "{name: 'entry', dependencies: {lib: 'file:../lib', '@them/tool': '^1.0.0'}}",
        "lib/oh-package.json5": "{name: 'lib', main: './Main.ets'}",
        "lib/Unused.ets": "",
    }
    tree = Tree(write(tmp_path, reached | others))

    sources = Resolver(tree).reachable([tmp_path / "entry/a.ets"])

    assert set(map(tree.name, sources.files)) == set(reached)
    assert tree.name(sources.named["lib/deep"]) == "lib/deep.js"
    assert sources.unresolved == {"@kit.ArkTS", "./generated"}


def test_a_file_keeps_its_own_spelling_where_letter_case_does_not_matter(tmp_path):
    class CaseBlind(Tree):
        def has(self, path):
            return any(name.name.lower() == path.name.lower() and name.is_file() for name in path.parent.glob("*"))

    (tmp_path / "library").mkdir()
    (tmp_path / "library/Index.ets").touch()
    assert Resolver(CaseBlind(tmp_path)).file(tmp_path / "library").name == "Index.ets"
