"""Who may do what: every route, by its name. `test_routes.py` holds the server to it.

`get(who)` reads. `post`, `put`, `patch` and `delete` must change something for those allowed; `ask` is a POST
that need not. Keywords are the form or the JSON, in which "{name}" stands for an object of `world.py`.
Whoever is not named is refused, and a method that is not listed does nothing.
"""

from tests.pictures import jpeg
from tests.server.lab import marks
from tests.server.routes import File, ask, delete, get, patch, post, put

# A "... token" is the manager's, narrowed to that scope. Tokens open the API alone.
ADMIN = {"administrator"}
MANAGE = ADMIN | {"manager", "manage token"}
ANNOTATE = MANAGE | {"expert", "annotate token"}
REVIEW = MANAGE | {"reviewer", "review token"}
PULL = MANAGE | {"model team", "pull token"}
PREDICT = MANAGE | {"model team", "predict token"}
MEMBERS = ANNOTATE | REVIEW | PULL | PREDICT
USERS = MEMBERS | {"outsider"}  # who manages another project
ANYONE = USERS | {"nobody"}
FOUNDERS = ADMIN | {"manager", "outsider"}

PASSWORDS = {"password1": "seven-star-hammer", "password2": "seven-star-hammer"}
PREDICTIONS = File("p.csv", b"image,point,x,y\n0.jpg,LI4,20,30\n")
DISPUTE = {"basis": "{basis}", "points": ["LI4"]}
RULE = {"detector": "hand", "rules": {}}
CASES, SEEN_CASES = {"given": "of_cases"}, {"given": "of_seen_cases"}

# fmt: off
TABLE = {
    # Without an account
    "health": [get(ANYONE)],
    "ready": [get(ANYONE, query="skip=worker")],
    "metrics": [],  # only with its own token
    "javascript-catalog": [get(ANYONE)],
    "set_language": [get(ANYONE), ask(ANYONE, language="zh-hans")],
    "schema": [get(ANYONE)],
    "api-docs": [get(ANYONE)],
    "join": [get(ANYONE), post(ANYONE, username="new", **PASSWORDS)],
    "reset-password": [get(ANYONE), post(ANYONE, **{f"new_{name}": text for name, text in PASSWORDS.items()})],
    "account_login": [get(ANYONE), ask(ANYONE, login="{username}", password="{password}")],
    "account_logout": [get(ANYONE), ask(ANYONE)],
    "account_inactive": [get(ANYONE)],
    "mfa_authenticate": [get(USERS), ask(USERS, code="{code}")],  # and between password and code: test_ways_in.py
    "enter-demo": [],  # only in the demo
    "openid_connect_login": [],  # only with a provider: test_single_sign_on.py
    "openid_connect_callback": [],

    # One's own account
    "home": [get(USERS)],
    "account": [get(USERS), post(USERS, name="mine", scopes=["pull"]), post(USERS, revoke="{own_token}")],
    "account_change_password": [get(USERS), post(USERS, oldpassword="{password}", **PASSWORDS)],
    "account_reauthenticate": [get(USERS), ask(USERS, password="{password}")],
    "mfa_activate_totp": [get(USERS), post(USERS, code="{code}")],
    "mfa_reauthenticate": [get(USERS, given="second_factor"), post(USERS, given="second_factor", code="{code}")],
    "mfa_deactivate_totp": [get(USERS, given="second_factor"), post(USERS, given="second_factor")],
    "mfa_view_recovery_codes": [get(USERS, given="second_factor")],
    "mfa_generate_recovery_codes": [get(USERS, given="second_factor"), post(USERS, given="second_factor")],
    "api-own-tokens": [get(USERS), post(USERS, name="mine", project="{own_slug}")],
    "api-own-token": [delete(USERS, pk="{own_token}")],
    "api-catalogue": [get(USERS)],
    "api-catalogue-names": [ask(USERS, text="LI4")],

    # The server
    "people": [get(ADMIN), post(ADMIN, reset="{user}"), post(ADMIN, off="{user}"), post(ADMIN, on="{user}"), post(ADMIN, remove_second_factor="{user}"), post(ADMIN, unlink="{user}")],
    "webhooks": [get(ADMIN), post(ADMIN, remove="{webhook}")],
    "new-project": [get(FOUNDERS), post(FOUNDERS, name="New", raters=3)],
    "api-projects": [get(USERS), post(FOUNDERS, name="New")],

    # A project and its team
    "project": [get(MEMBERS)],
    "settings": [get(MANAGE), post(MANAGE, given="settings_form")],
    "team": [get(MANAGE), post(MANAGE, invite="", role="expert"), post(MANAGE, token="", name="new", scopes=["pull"]), post(MANAGE, withdraw="{invitation}"), post(MANAGE, revoke="{token}"), post(MANAGE, remove="{member}"), post(MANAGE, member="{member}", role="manager")],
    "api-project": [get(MEMBERS), patch(MANAGE, name="Renamed")],
    "api-members": [get(MANAGE)],
    "api-member": [put(MANAGE, role="manager"), delete(MANAGE)],
    "api-invitations": [post(MANAGE)],
    "api-tokens": [get(MANAGE), post(MANAGE)],
    "api-token": [delete(MANAGE)],

    # Jobs: managers see all, and the others their own
    "jobs": [get(MANAGE)],
    "job-status": [get(MANAGE), get(MEMBERS, pk="{own_job}")],
    "job-skipped": [get(MANAGE), get(MEMBERS, pk="{own_job}")],
    "job-change": [get(MANAGE), post(MANAGE, pk="{queued_job}", cancel=""), post(MANAGE, pk="{own_job}", retry="")],
    "api-job-cancel": [post(MANAGE, pk="{queued_job}")],
    "api-job-retry": [post(MANAGE, pk="{own_job}")],
    "api-jobs": [get(MEMBERS)],
    "api-job": [get(MANAGE), get(MEMBERS, pk="{own_job}")],

    # Schemes and rules
    "scheme": [get(MANAGE)],
    "scheme-file": [get(MANAGE)],
    "rules": [get(MANAGE)],
    "api-schemes": [get(MANAGE), post(MANAGE, scheme={"points": ["LI4", "TE3", "TE5", "LI5"]})],
    "api-scheme": [get(MEMBERS)],
    "api-scheme-preview": [ask(MANAGE, scheme={"points": ["LI4"]})],
    "api-rules": [get(MANAGE), put(MANAGE, **RULE)],
    "api-rules-preview": [ask(MANAGE, image="{image}", **RULE)],

    # Importing: a model team sends predictions, and each sender has their uploads to themselves
    "import-preview": [get(PREDICT, pk="{own_preview}"), post(PREDICT, pk="{own_preview}", **{"import": "", "model": "m"})],
    "api-uploads": [post(PREDICT, files=PREDICTIONS)],
    "api-upload": [delete(PREDICT, upload="{own_upload}"), delete(set(), upload="{upload}")],
    "api-imports": [post(PREDICT, files=PREDICTIONS, model="m"), post(set(), upload="{upload}", model="m")],

    # Patients and the audit log
    "subjects": [get(MANAGE), post(MANAGE)],
    "subject": [get(MANAGE), post(MANAGE, consent="given")],
    "withdraw": [get(MANAGE), post(MANAGE, confirm="S1")],
    "api-subjects": [get(MANAGE)],
    "api-subject": [get(MANAGE), patch(MANAGE, consent="given")],
    "api-withdraw": [get(MANAGE), post(MANAGE, confirm="S1")],
    "api-withdrawals": [get(MANAGE), post(MANAGE)],
    "audit": [get(MANAGE)],
    "api-audit": [get(MANAGE)],
    "api-audit-csv": [get(MANAGE)],
    "whole-audit": [get(ADMIN)],
    "api-whole-audit": [get(ADMIN)],
    "api-whole-audit-csv": [get(ADMIN)],

    # Images and copies
    "images": [get(REVIEW), post(MANAGE, action="exclude", ids=["{image}"])],
    "image": [get(REVIEW), post(MANAGE, subject="S9"), post(MANAGE, exclude=""), post(MANAGE, gold="on"), post(MANAGE, twins="pair", twin="1.jpg"), post(MANAGE, unblind="project")],
    "duplicates": [get(REVIEW), post(MANAGE, threshold=0.8), post(MANAGE, exclude="{copy}"), post(MANAGE, exclude_all="look_alikes")],
    "compare-copies": [get(REVIEW, query="with={copy}")],
    "api-images": [get(REVIEW)],
    "held": [get(MANAGE), post(MANAGE, given="held_image", decision="let-in", ids=["{image}"])],
    "api-held": [get(MANAGE), post(MANAGE, given="held_image", decision="let-in", ids=["{image}"])],
    "twins": [get(MANAGE), post(MANAGE, carry=""), post(MANAGE, given="twins", undo="{image}"), post(MANAGE, given="twins", annotate="{image}"), ask(MANAGE, stickered="dots")],
    "api-twins": [get(MANAGE), post(MANAGE, stickered="{image}", clean="{copy}")],
    "api-twins-by-name": [ask(MANAGE, stickered="dots")],
    "api-twins-carry": [post(MANAGE)],
    "api-twin-decision": [post(MANAGE, given="twins", pk="{image}", verdict="undo")],
    "api-images-bulk": [post(MANAGE, action="exclude", ids=["{image}"])],
    "api-image": [get(REVIEW), patch(MANAGE, subject="S9")],
    "api-image-picture": [get(REVIEW)],
    "api-image-layer": [get(REVIEW, given="thermal_layers", kind="thermal")],
    "api-image-targets": [put(MANAGE, targets=[{"id": "{target}", "side": "left"}])],
    "api-image-gold": [put(MANAGE, gold=True)],
    "api-duplicates": [get(REVIEW), post(MANAGE)],
    "api-duplicates-exclude": [post(MANAGE, look_alikes=True), delete(MANAGE, given="excluded_copies")],

    # Annotating: a task is its rater's alone
    "annotate": [get(ANNOTATE)],
    "feedback": [get(ANNOTATE, pk="{own_trial}"), get(set(), pk="{trial}")],
    "api-queue": [post(ANNOTATE, count=3)],
    "api-recent": [get(ANNOTATE)],
    "api-task-layer": [get(ANNOTATE, given="thermal_layers", pk="{own_task}", kind="thermal"), get(set(), given="thermal_layers", kind="thermal")],
    "api-task-picture": [get(ANNOTATE, pk="{own_task}"), get(set())],
    "api-task-draft": [put(ANNOTATE, pk="{own_task}", points=marks()), put(set(), points=marks())],
    "api-task-follow": [ask(ANNOTATE, pk="{own_task}", given="anchored_tasks", points=marks()), ask(set(), points=marks())],
    "api-task-carry": [post(ANNOTATE, pk="{own_task}", given="earlier_work"), post(set(), given="earlier_work")],
    "api-task-submit": [post(ANNOTATE, pk="{own_task}", points=marks()), post(set(), points=marks())],
    "api-task-skip": [post(ANNOTATE, pk="{own_task}", reason="dark"), post(set(), reason="dark")],
    "api-task-scale": [put(ANNOTATE, pk="{own_task}", mm_per_px=0.2), put(set(), mm_per_px=0.2)],

    # Agreement and review
    "agreement": [get(REVIEW), post(REVIEW)],
    "agreement-images": [get(REVIEW)],
    "consensus": [get(REVIEW), post(REVIEW)],
    "review": [get(REVIEW), post(MANAGE, unblind="project")],
    "raters": [get(REVIEW), post(MANAGE, rater="{rater}", group="trainees")],
    "api-agreement": [get(REVIEW), post(REVIEW)],
    "api-agreement-html": [get(REVIEW)],
    "api-agreement-csv": [get(REVIEW)],
    "api-agreement-images": [get(REVIEW)],
    "api-consensus": [get(REVIEW), post(REVIEW)],
    "api-annotations": [get(REVIEW)],
    "api-disputes": [get(REVIEW)],
    "api-case": [get(REVIEW)],
    "api-decide": [post(REVIEW, action="accept", **DISPUTE)],
    "api-send-back": [post(REVIEW, raters=["{rater}"], **DISPUTE)],
    "api-raters": [get(REVIEW)],
    "api-rater": [patch(MANAGE, group="trainees")],
    "api-unblind": [post(MANAGE, target="{unseen_target}")],

    # Locators
    "locators": [get(REVIEW), post(REVIEW, measure=""), post(MANAGE, job="train"), post(MANAGE, show="{predictor}")],
    "live": [get(ANNOTATE | REVIEW), post(MANAGE)],
    "api-locators": [get(REVIEW), post(MANAGE)],
    "api-weights": [get(MANAGE, pk="{predictor}")],
    "api-preannotate": [post(MANAGE)],
    "api-shown": [put(MANAGE, predictor="{predictor}")],
    "api-assistance": [get(REVIEW)],
    "api-live-frames": [ask(ANNOTATE | REVIEW, content=jpeg(1)), ask(REVIEW, query="locator=trained", content=jpeg(1))],

    # Releases and exports: a model team gets releases alone, with opaque names
    "releases": [get(PULL), post(MANAGE, split="80/10/10", seed=1)],
    "release": [get(PULL)],
    "release-card": [get(PULL)],
    "release-changes": [get(PULL, query="old=1&new=1")],
    "exports": [get(PULL), post(PULL, format="yolo"), post(MANAGE, format="csv", source="annotations")],
    "export-preview": [get(PULL, query="format=coco"), ask(PULL, format="coco")],
    "api-releases": [get(PULL), post(MANAGE)],
    "api-release": [get(PULL)],
    "api-release-changes": [get(PULL, query="old=1&new=1")],
    "api-exports": [post(PULL, format="yolo"), post(MANAGE, format="csv", source="annotations")],
    "api-export-file": [get(PULL, records=True), get(MANAGE, pk="{named_export}", records=True)],
    "api-export-spans": [ask(PULL, spans=[[0, 9]]), ask(MANAGE, pk="{named_export}", spans=[[0, 9]])],

    # Prescriptions: each request finds the projects turned into that kind
    "cases": [get(REVIEW, **CASES), post(MANAGE, unblind="project", **CASES)],
    "new-case": [get(ANNOTATE, **CASES), post(ANNOTATE, symptoms="cough", **CASES)],
    "case": [get(REVIEW, **CASES), post(MANAGE, unblind="case", **CASES), post(MANAGE, remove="", **CASES), post(REVIEW, acupoints="LI4", basis="{case_basis}", **SEEN_CASES)],
    "prescribe": [get(ANNOTATE, **CASES), post(ANNOTATE, case="{case}", acupoints="LI4", **CASES)],
    "symptoms": [get(REVIEW, **CASES), post(MANAGE, names=["fever"], into="heat", **CASES)],
    "case-models": [get(REVIEW, **CASES), post(MANAGE, name="neighbours", **CASES), post(MANAGE, compare="", **CASES)],
    "suggest": [get(REVIEW, query="symptoms=fever", **SEEN_CASES), post(MANAGE, scheme="LI4", **CASES)],
    "api-cases": [get(REVIEW, **CASES), post(ANNOTATE, symptoms=["cough"], **CASES)],
    "api-next-case": [get(ANNOTATE, **CASES)],
    "api-one-case": [get(REVIEW, **CASES), delete(MANAGE, **CASES)],
    "api-prescription": [put(ANNOTATE, acupoints=["LI4"], **CASES)],
    "api-case-decision": [put(REVIEW, acupoints=["LI4"], basis="{case_basis}", **SEEN_CASES)],
    "api-symptoms": [get(ANNOTATE | REVIEW, **CASES), post(MANAGE, names=["fever"], into="heat", **CASES)],
    "api-case-models": [get(REVIEW, **CASES), post(MANAGE, name="neighbours", **CASES)],
    "api-cross-validation": [post(MANAGE, **CASES)],
    "api-suggestions": [ask(REVIEW, symptoms=["fever"], **SEEN_CASES)],
    "api-case-scheme": [post(MANAGE & FOUNDERS, acupoints=["LI4"], **CASES)],

    # Evaluations: the model team sent this one
    "leaderboard": [get(PULL), post(PREDICT, file=PREDICTIONS)],
    "api-comparisons": [post(MANAGE, given="test_split", locators=["mean-shape"])],
    "evaluation": [get(PULL), post(MANAGE | {"model team"}, remove=""), post(MANAGE, unblind="")],
    "evaluation-picture": [get(PULL)],
    "api-evaluations": [get(PULL, query="split=train"), post(PREDICT, split="train", file=PREDICTIONS)],
    "api-evaluation": [get(PULL), delete(MANAGE | {"model team"})],
    "api-paired-test": [get(PULL)],
}
