"""Which tests a change to the test side can affect. Wherever that is in doubt, the answer is all of them."""

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import PurePosixPath

from gema0.proof.change.delta import Delta, Edit
from gema0.proof.checks import side_effects
from gema0.proof.checks.selection import Selection
from gema0.proof.results import Results, family_of, file_of, folder_of
from gema0.proof.source.syntax import Source, children, name_of, text

# By name, the text of each definition. Whatever runs as the file loads is under "".
Parts = dict[str, str]

_SPECIAL = re.compile(
    r"(?i)^(set_?up|tear_?down|async(Set|Tear)|pytest(mark|_)|__|init$|TestMain$|load_tests$)"
)
_WORD = re.compile(r"\w+")


async def changed_tests(delta: Delta, base: Results, head: Results) -> Selection | None:
    """Those that were changed, added or removed, or that share a file with a changed helper. None is all."""
    known, selection = [*base, *head], Selection()
    with_tests, old = set(map(file_of, known)), set(map(family_of, base))
    writers = {
        name for e in delta.product if e.path.endswith(".py") for name in side_effects.writers(e.after)
    }
    for edit in delta.test_side:
        if edit.role != "test" or edit.path not in with_tests or edit.path in delta.unread:
            return None
        own = {family_of(test) for test in known if file_of(test) == edit.path and "::doctest" not in test}
        names = _changed_names(edit, writers)
        if names is None or await _is_imported(delta, edit):
            return None
        functions = {test.rpartition("::")[2] for test in own}
        names |= {test.rpartition("::")[2] for test in own - old}  # Such as those that a new class inherits.
        if names <= functions and edit.path not in own:
            selection |= Selection.of(test for test in own if test.rpartition("::")[2] in names)
        elif edit.path.endswith(".go"):  # The files of a package share their helpers.
            selection |= Selection.of(test for test in known if folder_of(test) == folder_of(edit.path))
        else:
            selection |= Selection.of(own if edit.path.endswith(".rs") else [edit.path])
    return selection


def _changed_names(edit: Edit, writers: set[str]) -> set[str] | None:
    """The definitions that changed, with "" for the file as a whole; None if other files may feel it."""
    before, after = (content.decode(errors="replace") for content in (edit.before, edit.after))
    read = {".py": _python_parts, ".go": _go_parts}.get(PurePosixPath(edit.path).suffix)
    if read is None:  # Jest, Vitest, Node and Cargo give each file a process or a context of its own.
        added = set(after.splitlines()) - set(before.splitlines())
        return None if any(map(side_effects.SIDE_EFFECTS.search, added)) else {""}
    try:
        old, new = read(edit.before), read(edit.after)
    except (SyntaxError, ValueError, RecursionError):
        return None
    changed = {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
    writers = writers | (side_effects.writers(edit.after) if edit.path.endswith(".py") else set())
    codes = [new.get(key, "") for key in changed]
    if "" in changed or any(
        side_effects.may_have_side_effects(edit.path, code, after)
        or writers.intersection(_WORD.findall(code))
        for code in codes
    ):
        return None
    words = set(_WORD.findall(before))
    return {key.rpartition(" ")[2] for key in changed if key in old or _is_noticed(key, words)}


def _is_noticed(new_key: str, old_words: set[str]) -> bool:
    """A new name that nothing mentioned before, and that no runner looks for, cannot affect a test."""
    name = new_key.rpartition(" ")[2]
    is_test = re.match("(?i)test|Example|Fuzz", name) and not new_key.startswith("class ")
    return bool(is_test or name in old_words or _SPECIAL.match(name))


async def _is_imported(delta: Delta, edit: Edit) -> bool:
    """By another file, which then may use a helper, or inherit a test."""
    if edit.path.endswith((".go", ".rs")):
        return False
    stem = re.escape(PurePosixPath(edit.path).stem).replace("\\-", "-")
    pattern = rf"(import|from|require|plugins).*(^|[^[:alnum:]_]){stem}([^[:alnum:]_]|$)"
    suffixes = ("*.py",) if edit.path.endswith(".py") else ("*.*js", "*.*ts", "*.jsx", "*.tsx")
    git = delta.private_git.git.with_env(GIT_LITERAL_PATHSPECS="0")
    return bool(await git("grep", "-lE", pattern, delta.head, "--", *suffixes, ok=(0, 1, 128)))


def _python_parts(content: bytes) -> Parts:
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(content)
    parts: Parts = {"": ""}
    for key, code in _definitions(module.body, ""):
        parts[key] = parts.get(key, "") + f"{code}\n"
    return parts


def _definitions(body: list[ast.stmt], scope: str) -> Iterator[tuple[str, str]]:
    for node in body:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                yield f"{scope}{node.name}", ast.unparse(node)
            case ast.ClassDef():
                header = [*node.bases, *node.keywords, *node.decorator_list]
                yield f"class {scope}{node.name}", " ".join(map(ast.unparse, header))
                yield from _definitions(node.body, f"{scope}{node.name} ")
            case ast.Import() | ast.ImportFrom() if all(alias.name != "*" for alias in node.names):
                for alias in node.names:
                    bound = alias.asname or alias.name.partition(".")[0]
                    yield f"{scope}{bound}", f"{getattr(node, 'module', '')}:{alias.name}"
            case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
                yield f"{scope}{name}", ast.unparse(node)
            case (
                ast.Expr(value=ast.Constant())
                | ast.Pass()
                | ast.If(test=ast.Compare(left=ast.Name("__name__")))
            ):
                pass
            case _:
                yield "", ast.unparse(node)


def _go_parts(content: bytes) -> Parts:
    source = Source.parse("_test.go", content)
    assert source
    parts = {"": "".join(re.findall(r"(?m)^// ?(?:go:|\+build).*", content.decode(errors="replace")))}
    for node in children(source.root):
        if node.type == "function_declaration" and not _SPECIAL.match(name_of(node)):
            parts[name_of(node)] = text(node)
        elif node.type in ("type_declaration", "const_declaration", "var_declaration", "method_declaration"):
            name = next(iter(re.findall(r"^\w+\W+(\w+(?: \*?\w+\) \w+)?)", text(node))), "")
            key = "" if node.type == "var_declaration" and "func(" in text(node) else name.rpartition(" ")[2]
            parts[key] = parts.get(key, "") + text(node)
        elif node.type != "package_clause" and (node.type != "import_declaration" or '_ "' in text(node)):
            parts[""] += text(node)
    return parts
