import re

import pytest
import typer

from tests.support.command_line import gema0
from tools import interfaces


@pytest.mark.parametrize("words", interfaces.commands())
def test_every_argument_and_option_is_explained_without_python_types(words):
    command = interfaces.commands()[words]
    assert [each.name for each in command.params if not each.help] == []
    assert not re.findall(r"<[a-z].*?>|\{\w+\}|\[\[", command.get_help(typer.Context(command)))


def test_help_names_arguments_as_a_manual_does(tmp_path):
    shown = gema0(tmp_path, "project", "share", "--help").stdout
    assert "gema0 project share [OPTIONS] USER ROLE\n" in shown
    assert re.search(r"\n  USER +The user's name", shown)


def test_help_explains_the_daily_commands_and_names_every_other_once(tmp_path):
    _, _, _, daily, more, _ = gema0(tmp_path, "--help").stdout.split("\n\n")
    explained = re.findall(r"^  ([a-z-]+)  +[A-Z]", daily, re.MULTILINE)
    named = more.partition(":")[2].replace(",", " ").split()
    assert explained[:3] == ["init", "run", "status"] and len(explained) <= 12
    assert sorted(explained + named) == sorted({words.split()[0] for words in interfaces.commands()})


@pytest.mark.parametrize("name", ["rotate-key", "clean", "session", "report"])
def test_a_command_that_help_only_names_has_its_own_help_and_is_completed_and_suggested(tmp_path, name):
    assert f"Usage: gema0 {name} " in gema0(tmp_path, name, "--help").stdout
    typed = {"_GEMA0_COMPLETE": "complete_bash", "COMP_WORDS": f"gema0 {name[:-1]}", "COMP_CWORD": "1"}
    assert name in gema0(tmp_path, env=typed).stdout.split()
    assert f"Did you mean '{name}'" in gema0(tmp_path, f"{name}x", status=2).stderr
