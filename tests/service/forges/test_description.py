from gema0.service.forges.description import updated
from gema0.service.forges.remotes import visible


def test_what_a_person_writes_in_or_around_the_receipt_stays():
    first = updated("", "One\n<!-- gema0 00000000 --><!-- /gema0 00000000 -->")
    saved = f"Above\n{first}\nBelow".replace("\n", "\r\n")
    second = updated(saved, "Two")
    assert second.startswith("Above") and second.endswith("Below") and "One" not in second
    edited = second.replace("Two", "Two, and mind the cache")
    assert updated(edited, "Two") == edited
    third = updated(edited, "Three")
    assert third.startswith(edited) and "edited by hand" in third
    assert updated(third, "Four").count("edited by hand") == 1 and "Three" not in updated(third, "Four")
    assert updated("All mine", "Five").startswith("All mine\n\n")


def test_the_receipt_gives_way_to_a_long_description():
    both = updated(mine := "x" * 40_000, "```\n" + "@name\n" * 9000 + "```")
    assert both.startswith(mine) and len(both) <= 65_536 and "@name" not in both


def test_what_a_reader_of_an_issue_does_not_see_is_left_out_but_code_stays():
    code = "Use `<!--` as in [the spec].\n\n```html\n<!-- kept -->\n```\n\n[the spec]: https://example.com"
    assert visible(f'{code} "hidden"\n[//]: # (hidden)\n[unused]: hidden\n<!-- hidden') == code
