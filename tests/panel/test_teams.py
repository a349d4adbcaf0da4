from playwright.async_api import expect

from gema0.service.bus.carrier import carrying
from tests.support.bus import Bus
from tests.support.oidc_provider import oidc_provider
from tests.support.scripts import expect as told
from tests.support.scripts import report, script, write
from tests.support.server import running_server


async def test_single_sign_on_is_offered_and_home_says_that_no_worker_runs(panel_of, monkeypatch):
    async with oidc_provider() as provider:
        provider.claims = {"sub": "1", "email": "ann@example.com", "email_verified": True}
        monkeypatch.setenv("GEMA0_OIDC_ISSUER", provider.url)
        monkeypatch.setenv("GEMA0_OIDC_CLIENT_SECRET", "the client's secret")
        monkeypatch.setenv("GEMA0_OIDC_DOMAINS", "example.com")
        async with running_server() as admin:
            panel = await panel_of(admin, logged_in=False)
            await panel.visit("/")
            await panel.link("Sign in with SSO").click()
            await panel.sees("ann@example.com")
            panel.forgive(f"A request to {provider.url}/authorize")
            await admin.put(
                f"projects/{(await admin.post('projects', name='App'))['id']}/members/ann@example.com",
                role="view",
            )
            await panel.sees("No worker is running")
            await panel.page.close()


async def test_a_task_goes_to_a_runner_and_is_answered_from_home(admin, panel, tmp_path):
    bus = await Bus.create(admin, tmp_path)
    laptop = bus.laptop(
        "laptop", script(report("blocked", blockers="Which name?"), told("Call it b") + write("b", ""))
    )
    tasks = f"/projects/{bus.project['id']}/tasks"
    await panel.visit(tasks)
    await panel.press("New task")
    await panel.submit("Send", Goal="Add a file")
    await panel.sees("Planning")
    await panel.page.get_by_role("link", name="Home").click()
    async with carrying(admin.app), bus.running(laptop):
        await expect(panel.page.get_by_role("region", name="Needs you")).to_contain_text("Which name?")
        await panel.choose("Actions for Add a file", "Resume with a message")
        await panel.submit("Resume", **{"Message to the agent": "Call it b"})
        await panel.visit(tasks)
        await panel.press("Receipt")
        await panel.sees("Receipt for add-file")
        assert not await panel.violations()
