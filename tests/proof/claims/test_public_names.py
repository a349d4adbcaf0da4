import pytest

from gema0.proof.change.public_names import compare
from gema0.proof.source.public_names import Files


def changes(before, edits):
    after = {path: text for path, text in (before | edits).items() if text is not None}
    sides = (Files(files, {path: text.encode() for path, text in files.items()}) for files in (before, after))
    return [name.sentence for name in compare([path for path in edits if path in before], *sides)]


PYTHON = {
    "pkg/__init__.py": "from ._core import parse\n",
    "pkg/_core.py": "def parse(text, strict=False): ...\ndef inner(): ...\n",
    "pkg/shapes.py": "import os\nfrom re import sub\nSIDES = 4\n"
    "class Box:\n    def area(self): ...\n    def _own(self): ...\n",
}
JAVASCRIPT = {
    "index.ts": "export function parse(text: string, strict = false) {}\n"
    "export class Box { area() {} private own() {} }\n",
    "old.js": "module.exports = run\nmodule.exports.stop = stop\nfunction run (a) {}\nfunction stop () {}\n",
}
GO = {
    "a.go": "package p\ntype Box struct { Side int; own int }\nfunc (b *Box) Area() int {}\n"
    "func Parse(a, b string) error {}\n",
    "cmd/main.go": "package main\nfunc Run() {}\n",
}


@pytest.mark.parametrize(
    ("before", "edits"),
    [
        (PYTHON, {"pkg/_core.py": "def parse(text: str, strict: bool = False, *, more=1) -> int: ...\n"}),
        (PYTHON, {"pkg/shapes.py": "from pkg.box import *\n", "pkg/box.py": PYTHON["pkg/shapes.py"]}),
        (PYTHON, {"pkg/shapes.py": None, "pkg/shapes/__init__.py": PYTHON["pkg/shapes.py"]}),
        (PYTHON, {"pkg/shapes.py": "SIDES = 2 * 2\nclass _Flat:\n    def area(me): ...\nclass Box(_Flat): ...\n"}),
        (JAVASCRIPT, {"index.ts": 'export * from "./lib.js";\n', "lib.ts": JAVASCRIPT["index.ts"]}),
        (JAVASCRIPT, {"index.ts": "const p = (s, t = false) => s;\nclass B { area = () => 1 }\n"
            "export { p as parse, B as Box };"}),
        (JAVASCRIPT, {"old.js": "module.exports = (b) => b\nexports.stop = require('./stop')\n",
            "stop.js": "module.exports = () => 1"}),
        (GO, {"a.go": "package p\n", "b.go": GO["a.go"].replace("a, b string", "x string, y string")}),
        (GO, {"a.go": GO["a.go"].replace("Side int; own int", "flat") + "type flat struct { Side int }\n"}),
        (GO, {"cmd/main.go": "package main\n"}),
    ],
)  # fmt: skip
def test_a_name_that_its_users_still_find_has_not_changed(before, edits):
    assert changes(before, edits) == []


@pytest.mark.parametrize(
    ("before", "edits", "said"),
    [
        (PYTHON, {"pkg/_core.py": "def parse(text, strict=True): ...\n"},
            ["the public function `parse` was `parse(text, strict=False)`, and is now `parse(text, strict=True)`"]),
        (PYTHON, {"pkg/shapes.py": "class Box:\n    @property\n    def area(self): ...\n"},
            ["the public value `SIDES` is gone", "the public method `Box.area` is now a value"]),
        (PYTHON, {"pkg/shapes.py": "SIDES = 4\n"}, ["the public class `Box` is gone"]),
        (JAVASCRIPT, {"index.ts": 'export { parse, Box } from "./lib";\n',
            "lib.ts": "export async function parse() {}\nexport class Box {}"},
            ["the public function `parse` is now an async function", "the public function `Box.area` is gone"]),
        (JAVASCRIPT, {"old.js": "module.exports = function (a, b) {}\n"},
            ["the public function `default` was `run(a)`, and is now `default(a, b)`",
            "the public function `stop` is gone"]),
        (GO, {"a.go": GO["a.go"].replace("Side int", "Side uint").replace("Area", "area")},
            ["the public field `Box.Side` was `int`, and is now `uint`", "the public method `Box.Area` is gone"]),
    ],
)  # fmt: skip
def test_a_name_that_went_or_changed_is_told(before, edits, said):
    assert changes(before, edits) == said
