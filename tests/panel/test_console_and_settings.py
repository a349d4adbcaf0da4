from playwright.async_api import expect


async def test_the_console_completes_saves_versions_and_holds_the_queue(admin, panel, repo):
    place = f"?project_id={(await admin.project_in(repo))['id']}"
    await admin.put(f"/api/windows{place}", windows={"CURSOR_1": {"title": "no such window"}})
    keyboard, command = panel.page.keyboard, panel.field("Command")
    await panel.visit("/console/queue")
    await panel.press("Pause")
    await panel.sees("The queue is paused")

    await panel.link("Commands").click()
    for version, text in enumerate(("First", "Second"), 1):
        await command.fill(f"SAVE ideas: {text}")
        await keyboard.press("Enter")
        await panel.sees(f"Saved ideas.md, version {version}")
    await expect(panel.field("Events")).to_contain_text("note.saved name=ideas.md version=2")
    for typed, offered in (("pu", "PUSH TO"), ("c", "CURSOR_1"), ("Read @i", "@ideas.md")):
        await keyboard.type(typed)
        await expect(panel.page.get_by_role("option", name=offered)).to_be_visible()
        await keyboard.press("Tab")
    await keyboard.press("Enter")
    await panel.sees("Queued for CURSOR_1")
    await keyboard.press("ArrowUp")
    await expect(command).to_have_value("PUSH TO CURSOR_1 Read @ideas.md")

    await panel.link("Push queue").click()
    await panel.press("Clear")
    await panel.submit("Clear")
    await panel.sees("Cancelled")
    await panel.link("Notes").click()
    await panel.press("ideas.md")
    await panel.sees("Second")
    await panel.field("Version").select_option("1")
    await panel.sees("First")
    await panel.link("Auto-push").click()
    await panel.press("Add rule")
    await panel.submit("Save", **{"When this note changes": "review.md"})
    assert (await admin.get(f"/api/auto-push{place}"))["rules"][0]["target"] == "CURSOR_1"


async def test_an_admin_adds_a_key_and_a_user_whose_token_logs_in_until_revoked(admin, panel, panel_of):
    await panel.visit("/settings/keys")
    await panel.press("Add key")
    await panel.field("manual").check()
    await panel.submit("Save", Name="deploy")
    [key] = await admin.items("ssh-keys")
    await panel.sees(key["fingerprint"])
    assert key["agents"] == ["manual"]

    await panel.link("Users").click()
    await panel.press("Add user")
    await panel.submit("Save", Name="bob")
    token = await panel.front.locator(".mono").inner_text()
    await panel.submit("Close")
    bobs = await panel_of(admin, logged_in=False)
    await bobs.visit("/")
    await bobs.press("Use a token instead")
    await bobs.field("API token").fill(token)
    await bobs.press("Log in")
    await bobs.sees("Welcome to Gema0")

    await panel.press("Tokens of bob")
    await panel.press("Revoke first")
    await panel.submit("Revoke")
    await bobs.sees("Log in to Gema0")
    bobs.forgive("401")
