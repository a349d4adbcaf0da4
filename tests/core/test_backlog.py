from types import SimpleNamespace

from gema0.core.backlog import DAY, Charge, Day, IssueLabel


def day(*runs, **limits):
    """Each run is (hours ago, cost, its own limit while it is at work)."""
    charges = [Charge(run_id=str(n), at=DAY * 10 - hours * 3600) for n, (hours, _, _) in enumerate(runs)]
    states = {
        str(n): SimpleNamespace(
            id=str(n),
            usage=SimpleNamespace(cost_usd=cost),
            limits=SimpleNamespace(max_cost=most),
            spec=SimpleNamespace(executor=SimpleNamespace(name="codex")),
            pending=most is not None,
            is_paused=False,
            iteration=1,
        )
        for n, (_, cost, most) in enumerate(runs)
    }
    return Day(IssueLabel(project_id="p", name="agent", charges=charges, **limits), states, DAY * 10)


def test_a_limit_of_runs_counts_the_last_24_hours():
    assert day((23, 0, None), (1, 0, None), daily_runs=2).limit_reached
    assert not day((25, 0, None), (1, 0, None), daily_runs=2).limit_reached


def test_runs_side_by_side_are_never_allowed_more_than_the_daily_cost_together():
    assert day(daily_cost=10).share(None) == 10
    assert day((1, 1, 4), daily_cost=10).share(4) == 4
    assert day((1, 1, 4), (30, 1, 4), daily_cost=10).share(4) == 0
    assert day((1, 7, None), (30, 9, None), daily_cost=10).share(4) == 3
    assert day((1, 11, None), daily_cost=10).share(4) == 0


def test_a_limit_of_cost_alone_stops_an_agent_that_reports_no_price():
    assert "codex reported no price" in day((1, None, None), daily_cost=10).limit_reached
    assert not day((1, None, None), daily_cost=10, daily_runs=5).limit_reached
