"""Words that show, in any language, that test code may affect other tests."""

import re

SIDE_EFFECTS = re.compile(
    r"""(?m)(?<![\w.])(setattr|delattr|exec|eval|globals|vars|global|importlib|builtins|putenv|chdir)\b
    |\bsys\.(modules|path|meta_path)|\benviron\b|__dict__|__code__|\.start\(\)|\.__enter__|\bautouse\b
    |\b(write_text|write_bytes|\w*[wW]riteFile\w*|os\.(Setenv|Chdir|Create|Exit))\b|\bopen\(.*["'][wax]\w?["']""",
    re.VERBOSE,
)
# Names that a runner calls or reads by itself.
RUNNER_HOOK = re.compile(
    r"(?i)^(set_?up|tear_?down|async(Set|Tear)|pytest(mark|_)|__|init$|TestMain$|load_tests$)"
)
