"""The examples in a manual, as tests run them and as a release freezes them."""

from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

# By kind, the examples of one page.
Examples = dict[str, list[str]]


def pages(root: Path) -> dict[str, str]:
    return {
        str(file.relative_to(root)): file.read_text()
        for file in sorted([*root.glob("*.md"), *root.glob("docs/**/*.md")])
    }


def tokens(text: str) -> list[Token]:
    return MarkdownIt("gfm-like", {"linkify": False}).parse(text)


def inline(text: str, kind: str) -> list[Token]:
    return [child for token in tokens(text) for child in token.children or () if child.type == kind]


def blocks(text: str, language: str) -> list[str]:
    return [token.content for token in tokens(text) if token.type == "fence" and token.info == language]


def examples(root: Path) -> dict[str, Examples]:
    """By page: `sh` commands to run in order, `named` commands that must exist, and `toml` and `python` blocks."""
    found = {page: _examples_in(text) for page, text in pages(root).items()}
    return {page: kinds for page, kinds in found.items() if kinds}


def _examples_in(text: str) -> Examples:
    def commands(language: str) -> list[str]:
        lines = (line.removeprefix("$ ") for block in blocks(text, language) for line in block.splitlines())
        return [line for line in lines if line.startswith("gema0 ")]

    mentioned = [code.content for code in inline(text, "code_inline") if code.content.startswith("gema0 ")]
    kinds = {
        "sh": commands("sh"),
        "named": sorted({*mentioned, *commands("console")}),
        "toml": blocks(text, "toml"),
        "python": blocks(text, "python"),
    }
    return {kind: each for kind, each in kinds.items() if each}
