"""Reads JavaScript, TypeScript and JSON."""

from tree_sitter import Node

from gema0.proof.languages.javascript import probe
from gema0.proof.source.grammar import Grammar
from gema0.proof.source.syntax import Source, children
from gema0.proof.source.test_functions import TestFunction, find_by_title


class JavaScriptGrammar(Grammar):
    libraries = {
        **dict.fromkeys((".js", ".jsx", ".cjs", ".mjs", ".json"), ("tree_sitter_javascript", "language")),
        **dict.fromkeys((".ts", ".cts", ".mts"), ("tree_sitter_typescript", "language_typescript")),
        ".tsx": ("tree_sitter_typescript", "language_tsx"),
    }
    unchecked_support = (".jsx", ".cjs", ".mjs", ".tsx", ".cts", ".mts")
    crash = 'if (Date.now()) throw new Error("{0}" + "{1}")'
    declarations = {
        *("interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature"),
        *("import_statement", "hash_bang_line"),
    }

    break_script = staticmethod(probe.break_script)
    probe = staticmethod(probe.rewrite)

    def find_tests(self, source: Source, test: str) -> list[TestFunction]:
        return find_by_title(source, test.rpartition("::")[2])

    def failure_handles(self, parameters: set[str]) -> set[str]:
        return parameters & {"t"}

    def is_executed(self, node: Node) -> bool:
        if node.type != "export_statement":
            return super().is_executed(node)
        inner = children(node)
        return bool(inner) and inner[0].type not in {*self.declarations, "export_clause", "string"}


GRAMMAR = JavaScriptGrammar()
