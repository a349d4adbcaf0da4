"""Explains a check that ran no tests, or reported none."""

import re

from gema0.proof.languages import LANGUAGES, any_of

NOT_RUN = "The tests did not run: their result came from a cache"
_NO_RESULTS_CAUSES = {
    r"\b(docker|podman|ssh|env -i)\b": "it runs them where Gema0's variables do not reach. Set `junit` to their report",
    **{pattern: cause for language in LANGUAGES for pattern, cause in language.no_results_causes.items()},
}


def why_no_results(recipe: str) -> str | None:
    causes = _NO_RESULTS_CAUSES.items()
    return next((cause for pattern, cause in causes if re.search(pattern, recipe[:20_000])), None)


def why_cached(output: str) -> str | None:
    """Says why the check counts as failed, if a project's own flag has turned a cache of results on again.

    A stored result may be of other data, another service or another day.
    """
    pattern = any_of(rf"^(?:{each.cached_result})\s*$" for each in LANGUAGES if each.cached_result)
    if not (found := pattern.search(re.sub(r"\x1b\[[\d;]*m", "", output))):
        return None
    return (
        f"{NOT_RUN} ({found[0].strip()}). "
        "Remove the option that turns that cache on from the check or its script."
    )
