"""The review screen, from the list of disputes to the stored consensus."""

from functools import cache

import pytest
from playwright.sync_api import expect

from tests.browser.editor import Stage
from tests.browser.editor_study import near, photo
from tests.browser.test_editor_access import serious_violations

PLACES = {"LI4": (200, 200), "TE3": (400, 300), "TE5": (600, 400)}
SHIFTS = {"one": 0, "two": 2, "three": 4}
CALM = 5


def table(marks):
    """From {(image, rater): {point: (x, y) or None}}. Other points lie in the rater's usual places."""
    rows = ["image,rater,point,x,y,visibility"]
    for (image, rater), own in marks.items():
        usual = {name: (x + SHIFTS.get(rater, 1), y) for name, (x, y) in PLACES.items()}
        for name, at in (usual | own).items():
            rows.append(f"{image},{rater},{name}," + (f"{at[0]},{at[1]},2" if at else ",,0"))
    return "\n".join(rows)


@cache
def usual_reviewer(live):
    return live.project({"points": ["A"]}).member("reviewer")


class Disputes:
    """A project of three simulated raters. `strays` maps an image to {rater: the points that they put elsewhere}."""

    def __init__(self, live, new_page, strays, raters=SHIFTS, **settings):
        strays = {f"calm{number}.jpg": {} for number in range(CALM)} | strays
        marks = {
            (image, rater): own.get(rater, {})
            for image, own in strays.items()
            for rater in (raters if own else SHIFTS)
        }
        files = {image: photo(number) for number, image in enumerate(strays)} | {"points.csv": table(marks)}
        self.project = live.project({"points": list(PLACES)}, files, **settings)
        self.new_page, self.reviewer = new_page, self.join(usual_reviewer(live), "reviewer")
        self.reviewer.job(f"{self.project.api}consensus/")

    def join(self, user, role):
        link = self.project.admin.call("POST", f"{self.project.api}invitations/", role=role)["url"]
        assert user.post(link).status_code == 302
        return user

    def get(self, path):
        return self.reviewer.call("GET", self.project.api + path)

    def listed(self, state="open"):
        return [row["image"] for row in self.get(f"review/?state={state}")]

    def row(self, image):
        return next(row for row in self.get("consensus/")["results"] if row["image"] == image)

    def point(self, image, name):
        mark = next(mark for mark in self.row(image)["points"] if mark["name"] == name)
        return mark["x"], mark["y"], mark["visibility"]

    def start(self, user=None, device="mouse", **options):
        page = self.new_page(user or self.reviewer, has_touch=device != "mouse", **options)
        page.goto(f"{self.project.url}consensus/")
        page.get_by_role("link", name="Start with the worst").press("Enter")
        return Review(page, device)


class Review(Stage):
    def shows(self, image, point):
        """Wait until this point has been on show long enough to be decided."""
        expect(self.page.locator("#image-name")).to_have_text(image)
        expect(self.page.locator("#point-name")).to_have_text(point)
        self.wait_idle()

    def wait_idle(self):
        expect(self.page.locator("[data-action=accept]")).to_be_enabled()

    def says(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def press(self, name):
        self.use(self.page.get_by_role("button", name=name, exact=True))

    def digit(self, rater):
        """The key of a rater, once names are shown."""
        names = self.page.locator("#raters .name").all_inner_texts()
        return f"Digit{[name.split(' · ')[1] for name in names].index(rater) + 1}"


BLUNDER = {"three": {"LI4": (260, 200)}}
SPLIT = {"one": {"LI4": (100, 200)}, "three": {"LI4": (300, 200)}}


def test_by_keyboard_from_the_list_to_the_end(live, new_page):
    many = {"three": {"LI4": (280, 200), "TE3": (400, 500), "TE5": (600, 500)}}
    two = {"three": {"LI4": (240, 200), "TE5": (660, 400)}}
    disputes = Disputes(live, new_page, {"two.jpg": two, "many.jpg": many, "split.jpg": SPLIT}, mm_per_px=0.5)
    review = disputes.start()
    page = review.page
    review.shows("split.jpg", "LI4")
    review.says("No majority.")
    assert page.locator("#raters .name").all_inner_texts() == ["A", "B", "C"]
    assert sorted(page.locator("#raters .opinion").all_inner_texts()) == ["0.7 mm", "49.7 mm", "50.3 mm"]
    page.evaluate("window.isFirstLoad = true")
    review.keys("w")
    review.says("three")
    review.keys(f"Shift+{review.digit('one')}", f"Shift+{review.digit('two')}")
    review.keys(f"Shift+{review.digit('two')}", "Enter")

    review.shows("many.jpg", "TE3")
    assert page.url.endswith(f"/review/{disputes.row('many.jpg')['target']}/")
    review.says("100.0 mm · Left out")
    review.keys(review.digit("two"))
    review.shows("many.jpg", "TE5")
    step = min(1, 1 / review.scale)
    review.keys("ArrowRight", "Shift+ArrowDown", "h", "Enter")
    review.shows("many.jpg", "LI4")
    review.keys("a", "Enter")
    review.shows("two.jpg", "TE5")
    review.keys("Shift+Enter")
    review.says("Nothing left to review")

    assert page.evaluate("window.isFirstLoad")
    assert disputes.listed() == []
    assert disputes.point("split.jpg", "LI4") == (251, 200, 2)
    assert disputes.point("many.jpg", "TE3") == (402, 300, 2)
    assert disputes.point("many.jpg", "TE5") == near((601 + step, 400 + 10 * step, 1))
    assert disputes.point("many.jpg", "LI4") == (None, None, 0)
    assert disputes.point("two.jpg", "TE5") == (601, 400, 2)

    review.keys("Control+z")
    review.says("TE5, LI4: the decision is undone.")
    assert disputes.listed() == ["two.jpg"]


def test_placing_any_point_on_a_tablet(live, new_page):
    disputes = Disputes(live, new_page, {"a.jpg": BLUNDER | {"one": {"TE3": None}}})
    review = disputes.start(device="touch", viewport={"width": 820, "height": 1100})
    review.shows("a.jpg", "LI4")
    for part in review.page.locator("#point-name, #raters li, [data-action]:visible").all():
        expect(part).to_be_in_viewport(ratio=0.99)
    review.use(review.page.locator("#points [data-name=TE3]"))
    review.shows("a.jpg", "TE3")
    assert "Absent" in review.page.locator("#raters .opinion").all_inner_texts()
    review.click(410.5, 290.25)
    assert disputes.point("a.jpg", "TE3") == (403, 300, 2)
    review.press("Confirm")
    review.shows("a.jpg", "LI4")
    assert disputes.point("a.jpg", "TE3") == pytest.approx((410.5, 290.25, 2), abs=0.2)
    review.press("Previous point")
    review.press("Previous point")
    review.press("Reopen")
    review.says("This point is not in dispute.")
    assert disputes.point("a.jpg", "TE3") == (403, 300, 2)


def test_a_held_or_doubled_enter_decides_nothing_unseen(live, new_page):
    both = {"three": {"LI4": (270, 200), "TE3": (460, 300)}}
    disputes = Disputes(live, new_page, {"split.jpg": SPLIT, "both.jpg": both})
    review = disputes.start()
    review.shows("split.jpg", "LI4")
    review.keys("Enter")
    review.says("Accept a mean that has no majority?")
    review.keys("Enter")
    review.wait_painted()
    review.keys("Shift+Enter")
    review.press("Accept anyway")
    review.shows("both.jpg", "LI4")
    assert disputes.listed("decided") == ["split.jpg"]

    # The second press comes as the next point appears, however slow this machine is.
    review.page.evaluate("""new MutationObserver(() => {
        const press = new KeyboardEvent('keydown', {key: 'Enter'});
        setTimeout(() => dispatchEvent(press));
    }).observe(document.querySelector('#point-name'), {childList: true})""")
    review.page.keyboard.down("Enter")
    review.shows("both.jpg", "TE3")
    review.page.keyboard.down("Enter")
    review.page.keyboard.up("Enter")
    review.wait_idle()
    (row,) = disputes.get("review/")
    assert [dispute["decided"] for _name, dispute in sorted(row["disputes"].items())] == ["accept", None]


def test_failures_lose_nothing_and_new_marks_flag_a_decision(live, new_page):
    disputes = Disputes(live, new_page, {"a.jpg": BLUNDER})
    review = disputes.start()
    page = review.page
    review.shows("a.jpg", "LI4")
    review.click(210, 210)
    page.context.set_offline(True)
    review.keys("Enter")
    review.says("There is no connection")
    page.context.set_offline(False)
    disputes.project.upload({"late.csv": table({("a.jpg", "late"): {}})})
    review.keys("Enter")
    review.says("The marks have changed")
    expect(page.locator("#raters li")).to_have_count(4)
    review.press("Confirm")
    review.says("Nothing left to review")
    placed = disputes.point("a.jpg", "LI4")
    assert placed == pytest.approx((210, 210, 2), abs=0.3)

    disputes.project.upload({"later.csv": table({("a.jpg", "later"): {}})})
    page.reload()
    review.says("New marks have arrived")
    review.press("Keep the decision")
    review.says("Nothing left to review")
    assert (disputes.point("a.jpg", "LI4"), disputes.listed()) == (placed, [])

    disputes.project.admin.call("PATCH", disputes.project.api, raters=6)
    page.reload()
    review.says("This image has too few raters")


def test_a_blind_manager_confirms_each_image_and_never_circles(live, new_page):
    disputes = Disputes(live, new_page, {"split.jpg": SPLIT, "a.jpg": BLUNDER})
    review = disputes.start(live.admin)
    for image in ("split.jpg", "a.jpg"):
        review.press("Show them on this image")
        review.shows(image, "LI4")
        review.keys("i")
    review.says("Nothing left but what you passed over")
    review.press("Go through them again")
    review.shows("split.jpg", "LI4")


def test_axe_finds_nothing_serious(live, new_page):
    review = Disputes(live, new_page, {"split.jpg": SPLIT}).start()
    review.shows("split.jpg", "LI4")
    for key in ("Shift+Digit1", "Enter", "s", "?"):
        review.keys(key)
        assert serious_violations(review.page) == {}, key
        review.keys("Escape")
        review.wait_painted()
    review.keys("s")
    review.press("Ask one more expert")
    review.says("Nothing left to review")
    assert serious_violations(review.page) == {}
