"""Opens a pull request for a verified run, through GitHub's `gh`."""

import re
import tempfile
import time
from pathlib import Path

from gema0.core.errors import Gema0Error
from gema0.core.run import RunState
from gema0.core.text import clip, one_line
from gema0.proof.markdown import receipt_markdown
from gema0.proof.receipt import content_of
from gema0.service.bus.claims import Claim
from gema0.service.bus.joining import Seat
from gema0.service.running import receipts
from gema0.workspace.git import users_environment
from gema0.workspace.process import Site

_MOST_ATTEMPTS, _FIRST_BACKOFF, _TIMEOUT = 5, 30.0, 60
_LONGEST_BODY = 60_000  # GitHub takes 65,536 characters.
_LINK = re.compile(r"^https?://\S+/pull/\d+$", re.MULTILINE)


async def attempt(seat: Seat, claim: Claim, run: RunState) -> Claim:
    """The claim with its pull request, or with why there is none. The task is done either way."""
    try:
        link = await _open(seat, claim, run)
    except (Gema0Error, OSError) as error:
        attempts = claim.pull_request_attempts + 1
        due = (
            time.time() + _FIRST_BACKOFF * 2**claim.pull_request_attempts
            if attempts < _MOST_ATTEMPTS
            else None
        )
        remedy = "It will be tried again." if due else f"Open one for {run.spec.branch} by hand."
        problem = (await seat.app.masker()).mask(
            f"No pull request was opened: {one_line(str(error), 500)} {remedy}"
        )
        return claim.replace(
            pull_request_attempts=attempts, pull_request_due=due, pull_request_problem=problem
        )
    return claim.replace(pull_request=link, pull_request_due=None, pull_request_problem=None)


async def _open(seat: Seat, claim: Claim, run: RunState) -> str:
    body = receipt_markdown(content_of(await receipts.signed_receipt(seat.app, run.id)))
    where = [f"--repo={seat.url}", f"--head={run.spec.branch}"]
    # In the checkout, gh would consult its other remotes and its current branch.
    with tempfile.TemporaryDirectory(prefix="gema0-gh-") as folder:
        quiet = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
        site = Site(Path(folder), users_environment() | quiet)
        # One that was opened just before a crash is not opened again.
        if found := await _gh(site, ["list", *where, "--state=all", "--json=url", "--jq=.[].url"]):
            return found
        title = one_line(run.spec.goal.partition("\n")[0], 200)
        base = [f"--base={claim.base_branch}"] if claim.base_branch else []
        create = ["create", *where, *base, f"--title={title}", "--body-file=-"]
        if found := await _gh(site, create, clip(body, _LONGEST_BODY)):
            return found
    raise Gema0Error("gh named no pull request.")


async def _gh(site: Site, arguments: list[str], stdin: str = "") -> str | None:
    done = await site.run(["gh", "pr", *arguments], stdin=stdin, timeout=_TIMEOUT)
    if done.exit_code:
        raise Gema0Error(
            "gh did not answer in time." if done.timed_out else f'gh said "{done.output.strip()}".'
        )
    return next(iter(_LINK.findall(done.output)), None)
