from benchmarks import chaos


def test_no_acknowledged_submit_is_lost_or_doubled_while_processes_are_killed(instance):
    found = chaos.run(
        instance, experts=8, submits=240, victims=["web process", "worker", "web server"], seed=1
    )
    assert (found["acknowledged"], sum(found["killed"].values())) == (240, 3)
    assert found["retries"] > 0
    assert {fault: found[fault] for fault in chaos.FAULTS if found[fault]} == {}


def test_the_judge_sees_each_kind_of_fault():
    sent = {"a": [[1, 1]], "b": [[2, 2]], "c": [[3, 3]], "gone": [[4, 4]]}
    rows = [
        ("a", 1, [[1, 1]]),
        ("a", 1, [[1, 1]]),
        ("b", 1, [[2, 2]]),
        ("c", 1, [[9, 9]]),
        ("d", 2, [[5, 5]]),
    ]
    stored = {"annotations": rows, "consensus": {"1": [[2, 2]], "2": [[5, 5]]}, "failed_jobs": 0}
    counts = {"lost": 2, "doubled": 1, "unasked": 1, "overrated": 1, "underrated": 1, "stale_consensus": 1}
    assert chaos.judge(sent, stored, targets=2) == counts | {"failed_jobs": 0}
