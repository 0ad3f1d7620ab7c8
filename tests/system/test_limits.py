"""docs/limits.md is true: what lies past a limit is refused by that limit's name, quickly and in little memory."""

import json
import subprocess
import sys

from tests.conftest import ROOT
from tests.oversized.cases import CASES

WITHOUT_A_CASE = {"Webhooks", "Wrong passwords, codes, links and tokens"}


def stated():
    table = (ROOT / "docs/limits.md").read_text().split("\n\n")[2].splitlines()[2:]
    rows = [[cell.strip() for cell in line.split("|")[1:3]] for line in table]
    return {what: limit for what, limit in rows if limit}


def test_each_limit_in_the_docs_has_a_case_with_its_figure():
    rows = stated()
    assert {row for row, *_rest in CASES.values()} == rows.keys() - WITHOUT_A_CASE
    assert [name for name, (row, figure, *_rest) in CASES.items() if figure not in rows[row]] == []


def test_input_past_each_limit_is_refused_by_name_within_2_s_of_cpu_and_1_gb():
    run = subprocess.run([sys.executable, "-m", "tests.oversized"], cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    outcomes = {outcome["case"]: outcome for outcome in map(json.loads, run.stdout.splitlines())}
    faults = [
        f"{name}: {outcomes[name]}"
        for name, (_row, figure, *_rest) in CASES.items()
        if figure.replace(",", "") not in outcomes[name].get("told", "").replace(",", "")
    ]
    assert not faults, "\n".join(faults)
