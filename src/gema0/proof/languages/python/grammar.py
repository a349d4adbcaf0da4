"""Reads Python."""

import ast
import re
import sys
import warnings

from tree_sitter import Node

from gema0.core.text import one_line
from gema0.proof.languages.python import probe, side_effects
from gema0.proof.languages.python.changed_functions import changed_functions
from gema0.proof.languages.python.interpreter import python_command
from gema0.proof.source.calls import name_of
from gema0.proof.source.expressions import decorators
from gema0.proof.source.grammar import Grammar, SyntaxProblem, module_name
from gema0.proof.source.syntax import children, text
from gema0.workspace.process import ExecEnv

_COMPILE = "import sys; compile(sys.stdin.buffer.read(), 'file', 'exec', dont_inherit=True)"


class PythonGrammar(Grammar):
    libraries = {".py": ("tree_sitter_python", "language")}
    crash = 'raise SystemExit("{0}" + "{1}")'
    is_exact = has_dotted_imports = True
    doctest = re.compile(
        r"""(?m)^[ \t]*>>> (?!.*\+SKIP)(.*)\n(?:[ \t]*\.\.\. .*\n)*[ \t]*(?!>>>|\.\.\.\s|"{3}|'{3})\S"""
    )
    declarations = {"global_statement", "nonlocal_statement"}

    definitions = staticmethod(side_effects.definitions)
    changed_functions = staticmethod(changed_functions)
    has_side_effects = staticmethod(side_effects.has_side_effects)
    state_writers = staticmethod(side_effects.state_writers)
    break_script = staticmethod(probe.break_script)
    probe = staticmethod(probe.rewrite)

    def syntax_problem(self, path: str, content: bytes) -> SyntaxProblem | None:
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(content, "file", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        except SyntaxError as error:
            return SyntaxProblem(error.lineno, f"is not valid Python: {one_line(error.msg)}")
        except (ValueError, RecursionError, MemoryError):
            pass
        return None

    async def project_accepts(self, content: bytes, exec_env: ExecEnv, recipe: str) -> bool:
        command = f'{python_command(recipe, exec_env)} -I -c "{_COMPILE}"'
        return (
            await exec_env.run(command, stdin=content.decode(errors="replace"), timeout=30)
        ).exit_code == 0

    def is_test(self, function: Node) -> bool:
        return name_of(function).startswith("test") and not any(
            "fixture" in text(each) for each in decorators(function)
        )

    def failure_handles(self, parameters: set[str]) -> set[str]:
        return {"self"}

    def may_define(self, path: str, module: str, other: str) -> bool:
        return super().may_define(path, module, other) if module else self.is_implicit_helper(path, other)

    def is_implicit_helper(self, path: str, other: str) -> bool:
        return module_name(other) == "conftest"

    def standard_function(self, module: str, name: str) -> str | None:
        return f"{module}.{name}" if module in sys.stdlib_module_names else None

    def is_executed(self, node: Node) -> bool:
        inner = children(node) if node.type == "expression_statement" else []
        is_annotation = inner and inner[0].type == "assignment" and not inner[0].child_by_field_name("right")
        return not is_annotation and super().is_executed(node)


GRAMMAR = PythonGrammar()
