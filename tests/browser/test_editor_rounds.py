"""A rater's separate rounds on the review screen."""

from playwright.sync_api import expect

from tests.browser.editor_study import near
from tests.browser.test_review import BLUNDER, Disputes


def test_rounds_that_lie_apart_are_named_and_framed(live, new_page):
    disputes = Disputes(live, new_page, {"a.jpg": BLUNDER})
    again = {"LI4": (660, 200), "TE3": (405, 300), "TE5": (604, 400)}
    rows = [f"a.jpg,three,2,{name},{x},{y}" for name, (x, y) in again.items()]
    disputes.project.upload({"again.csv": "\n".join(["image,rater,round,point,x,y", *rows])})
    disputes.reviewer.job(f"{disputes.project.api}consensus/")
    review = disputes.start()
    review.shows("a.jpg", "LI4")
    review.says("Mean of rounds 400.0 px apart")
    review.click(660, 200)
    review.keys("Enter")
    review.says("Nothing left to review")
    assert disputes.point("a.jpg", "LI4") == near((660, 200, 2))
    expect(review.page.locator("#warning")).to_be_hidden()
