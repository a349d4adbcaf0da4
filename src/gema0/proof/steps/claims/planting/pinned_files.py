"""Which changed files must be pinned before planted faults prove a change."""

from collections.abc import Sequence
from dataclasses import replace

from gema0.core.text import listed
from gema0.proof.change.changed_lines import is_code
from gema0.proof.change.delta import Delta, Edit
from gema0.proof.change.roles import is_manifest, is_prose, is_runtime_code
from gema0.proof.languages import language_of, parse
from gema0.proof.source.fault_sites import is_same_code
from gema0.proof.steps.claims.protocol import Ruling

LANGUAGE_NAMES = "Python, JavaScript, TypeScript and Go"


def takes_faults(path: str) -> bool:
    return is_code(path) and language_of(path).faults is not None


def alters_code(edit: Edit) -> bool:
    """False for a file in which only comments, docstrings or the layout changed."""
    old, new = edit.change.before, edit.change.after
    if not (old and new and edit.before and edit.after and old.mode == new.mode and takes_faults(edit.path)):
        return True
    before, after = parse(edit.path, edit.before), parse(edit.path, edit.after)
    return not (before and after and is_same_code(before, after))


def behavioural_edits(delta: Delta) -> list[Edit]:
    """Returns the edits that may change what the product does, or how it is checked. Tests are not among them."""
    return [
        edit
        for edit in delta.edits
        if edit.role in ("product", "config")
        and (is_runtime_code(edit.path) or is_manifest(edit.path))
        and not (is_prose(edit.path) and "template" not in edit.path.lower())
        and edit.path.rpartition("/")[2] != ".gitignore"
        and alters_code(edit)
    ]


def together(rulings: Sequence[Ruling], delta: Delta) -> list[Ruling]:
    """Lets the rulings that pin files prove the change only if they all do, and leave no file out."""
    if not (pinning := [ruling for ruling in rulings if ruling.pinned]):
        return list(rulings)
    loose = sorted({edit.path for edit in behavioural_edits(delta)}.difference(*(r.pinned for r in pinning)))
    proves = not loose and all(ruling.proves for ruling in pinning)
    said = [f"No planted fault pins what changed in {listed(loose)}."] if loose else []
    return [
        replace(ruling, proves=proves, unproven=[*ruling.unproven, *said * (ruling is pinning[0])])
        if ruling.pinned
        else ruling
        for ruling in rulings
    ]
