"""Installs the packages that a change asks for, and finds those that it drops although the code uses them."""

from collections.abc import AsyncIterator, Iterator

from gema0.core.findings import Finding, Kind
from gema0.proof.change.delta import Delta, Edit, digest
from gema0.proof.change.roles import is_manifest, is_runtime_code
from gema0.proof.change.source_tree import SourceTree
from gema0.proof.checks.suite import Suite
from gema0.proof.languages import LANGUAGES, file_pattern, language_of
from gema0.proof.languages.installer import Installer
from gema0.proof.languages.protocol import Language
from gema0.proof.source.calls import arguments, callee
from gema0.proof.source.node_types import CALLS
from gema0.proof.source.syntax import Source, above, line, part, text

_OPTIONAL = {"try_statement", "if_statement"}


async def provide(suite: Suite, delta: Delta) -> list[Finding]:
    """Makes the tree ready with the packages that the head's manifests ask for."""
    manifests = [edit for edit in delta.edits if is_manifest(edit.path)]
    await suite.work.tree.checkout(delta.head)
    installers = {
        language: (installer, edits)
        for language in LANGUAGES
        if (edits := [edit for edit in manifests if file_pattern(language.manifest_files).search(edit.path)])
        and (installer := language.installer)
    }
    findings = [f for installer, edits in installers.values() for f in await installer.provide(suite, edits)]
    for language, (installer, edits) in installers.items():
        findings += await _still_used(suite, delta, language, installer, edits)
    return findings


async def _still_used(
    suite: Suite, delta: Delta, language: Language, installer: Installer, edits: list[Edit]
) -> list[Finding]:
    """Finds packages that no manifest asks for any more, and that work only because they are installed here."""
    kept = {name for edit in edits for name in installer.declared(edit.path, edit.after)}
    dropped = {name: edit for edit in edits for name in installer.declared(edit.path, edit.before) - kept}
    if not dropped:
        return []
    sources = SourceTree(delta.private_git, delta.head, await delta.private_git.files(delta.head))
    manifests = filter(file_pattern(language.manifest_files).search, sources.files)
    for path, content in (await sources.read(p for p in manifests if is_runtime_code(f"{p}/"))).items():
        kept |= installer.declared(path, content)
    findings = []
    for name, modules in sorted(
        (await installer.modules(suite, dropped.keys() - kept, sources.files)).items()
    ):
        edit = dropped[name]
        folder = edit.path.rpartition("/")[0] if installer.is_per_folder else ""
        async for path, number in _uses(sources, language, folder, modules):
            findings.append(
                Finding.of(
                    Kind.DEPENDENCY_REMOVED,
                    f"It uses {name}, which {edit.path} no longer asks for. A new installation may lack it.",
                    path=path,
                    line=number,
                    change=f"{name} {digest([edit])}",
                )
            )
            break
    return findings


async def _uses(
    sources: SourceTree, language: Language, folder: str, modules: list[str]
) -> AsyncIterator[tuple[str, int]]:
    if not modules:
        return
    query = ("grep", "-zIlF", "-f", "-", sources.tree, "--", folder or ".")
    found = await sources.private_git.git(*query, stdin="\n".join(modules).encode(), ok=(0, 1))
    paths = [row.partition(":")[2] for row in found.split("\0")]
    paths = [path for path in paths if is_runtime_code(path) and language_of(path) is language]
    await sources.load(paths)
    for source in filter(None, map(sources.sources.get, paths)):
        for imported, number in _imports(source):
            if any(f"{imported}/".startswith(f"{module}/") for module in modules):
                yield source.path, number


def _imports(source: Source) -> Iterator[tuple[str, int]]:
    """Yields each import that is not optional, with slashes between the parts of its name, and its line."""
    for node in source.all({"import_statement", "import_from_statement", "export_statement", *CALLS}):
        if node.type in CALLS:
            named = arguments(node)[:1] if callee(node) in ("require", "import") else []
        else:
            origin = part(node, "module_name") or part(node, "source")
            named = (
                [origin] if origin else [part(n, "name") or n for n in node.children_by_field_name("name")]
            )
        for each in named if named and not above(node, _OPTIONAL) else ():
            name = (
                text(each).replace(".", "/")
                if source.grammar.has_dotted_imports
                else text(each).strip("'\"`")
            )
            yield name, line(node)
