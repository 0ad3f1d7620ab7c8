"""A project with one of everything, and one caller of each kind, for the walk over every route."""

import re
import time

import numpy as np
import pyotp
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import SECRET_SESSION_KEY, TOTP
from allauth.socialaccount.models import SocialAccount
from django.core.files.uploadedfile import SimpleUploadedFile
from django.forms import model_to_dict

from acumark.rasters import Raster
from annotate.models import Predictor, Rater, Task, Trial
from datasets.duplicates.review import exclude_copies
from datasets.models import Evaluation, Export
from prescriptions import importing, training
from prescriptions.models import Case
from projects import companions
from projects.accounts import ENTERED
from projects.actions import accounts, members, tokens
from projects.actions.projects import SETTINGS
from projects.jobs.progress import Progress
from projects.models import Companion, CopyGroup, Project, Scope, Slice, User, Webhook
from tests.live import PASSWORD
from tests.server.lab import Member, marks, table

KEY = pyotp.random_base32()


class Caller:
    """`own` holds what is theirs. Whoever has no such thing tries the bystander's."""

    def __init__(self, member=None, token=""):
        self.member, self.token, self.own = member, token, {}
        self.user = member and member.user
        self.session = member.session.session_key if member and not token else ""


class World:
    def __init__(self, new_lab):
        self.lab, self.elsewhere = new_lab(raters=1), new_lab()
        lab = self.lab
        lab.add_images(1)
        self.image = lab.project.images.get()
        self.target = self.image.targets.get()
        self.bystander = Caller(lab.member("manager"))
        people = {
            role.replace("_", " "): lab.member(role)
            for role in ("manager", "reviewer", "expert", "model_team")
        }
        people |= {"administrator": Member(lab, User.objects.create_superuser("admin"))}
        people |= {"outsider": self.elsewhere.member("manager")}
        self.things = {"password": PASSWORD, "size": "preview", "number": 1, "version": 1}
        self._label(people["reviewer"])
        self._add_cases()
        self._publish(people["model team"])
        self._add_the_rest(new_lab().project)
        self.callers = {name: Caller(member) for name, member in people.items()}
        for name, caller in [*self.callers.items(), ("manager", self.bystander)]:
            self._equip(name, caller)
        self.things |= {
            name.removeprefix("own_"): self.bystander.own[name]
            for name in ("own_task", "own_trial", "own_upload")
        }
        manager = self.callers["manager"]
        for scope in Scope.values:
            issued = tokens.create_token(manager.user, scope, lab.project, [scope])
            self.callers[f"{scope} token"] = caller = Caller(manager.member, issued.secret)
            caller.own = manager.own | {"own_token": issued.token.pk}
        self.callers["nobody"] = Caller()
        self.things["queued_job"] = lab.project.jobs.create(kind="export", user=self.bystander.user).pk

    def _label(self, reviewer):
        """Images 0 to 5 are settled, and an expert with an account is among the first one's raters."""
        lab = self.lab
        (expert := lab.member()).submit(expert.tasks()[0])
        lab.add_images(11, start=1)
        lab.add({"s.csv": "image,subject\n5.jpg,S1"})
        lab.add_points(range(6), {"a": 0, "b": 0.5})
        for kind in ("consensus", "agreement"):
            lab.run(kind)
        for kind in ("train", "preannotate"):
            lab.run(kind, locator="mean-shape")
        self.things |= {
            "basis": reviewer.send("GET", f"review/{self.target.pk}/")["basis"],
            "rater": Rater.objects.get(user=expert.user).pk,
            "member": expert.user.memberships.get().pk,
            "user": expert.user.pk,
            "predictor": Predictor.objects.filter(project=lab.project).first().pk,
        }
        TOTP.activate(expert.user, KEY)
        SocialAccount.objects.create(user=expert.user, provider="clinic", uid="7")

    def _publish(self, team):
        lab = self.lab
        lab.run("release", split="100/0/0")
        lab.run("export", format="csv", source="annotations")
        self.things["named_export"] = Export.objects.get().pk
        team.finish(team.send("POST", "exports/", 202))
        self.things["export"] = Export.objects.get(opaque=True).pk
        boss = self.bystander.member  # who knows the images' names
        for shift in (1, 2):
            rows = [
                (f"{at}.jpg", mark["name"], mark["x"], mark["y"]) for at in range(6) for mark in marks(shift)
            ]
            file = SimpleUploadedFile(f"{shift}.csv", table("image,point,x,y", rows).encode())
            boss.finish(boss.post(lab.api + "evaluations/", {"split": "train", "file": file}).json())
        Evaluation.objects.update(sender=team.user)
        self.things["evaluation"], self.things["other"] = Evaluation.objects.values_list("pk", flat=True)

    def _add_the_rest(self, to_join):
        project = self.lab.project
        group, copy = CopyGroup.objects.create(project=project), project.images.order_by("pk")[1]
        project.images.filter(pk__in=[self.image.pk, copy.pk]).update(copy_group=group)
        members.invite(project, "expert")
        self.thermal = companions.prepare(project.pk, "thermal", Raster(np.ones((3, 4), np.uint16)), {})
        self.things |= {
            "slug": project.slug,
            "image": self.image.pk,
            "copy": copy.pk,
            "target": self.target.pk,
            "review": self.target.pk,
            "unseen_target": project.targets.latest("pk").pk,
            "job": project.jobs.earliest("pk").pk,
            "subject": project.subjects.get(code="S1").pk,
            "invitation": project.invitations.get().pk,
            "token": tokens.create_project_token(project).token.pk,
            "webhook": Webhook.objects.create(url="http://127.0.0.1:9/", events=[], active=False).pk,
            "join": members.invite(to_join, "expert").split("/")[-2],
            "reset": accounts.start_reset(User.objects.get(pk=self.things["user"])).split("/")[-2],
        }

    def _add_cases(self):
        """They lie unseen until `of_cases` changes the project's kind."""
        project = self.lab.project
        file = self.lab.new_folder(
            {"c.csv": "case,symptoms,acupoints,rater\n1,fever,LI11,a\n2,chills,LU7,a\n"}
        )
        importing.import_files(project, Progress(), [str(file)])
        training.fit(project, Progress(), "most-frequent")
        case = Case.objects.earliest("pk")
        self.things |= {"case": case.pk, "case_basis": case.prescriptions.get().pk}

    def _equip(self, role, caller):
        member, user, project = caller.member, caller.user, self.lab.project
        user.set_password(PASSWORD)
        user.save()
        member.force_login(user)
        session = member.session
        session.update({ENTERED: time.time() + 3600, SECRET_SESSION_KEY: KEY})
        session.save()
        caller.session = session.session_key
        caller.own = {
            "own_token": tokens.create_token(user, "own", None).token.pk,
            "own_slug": member.lab.project.slug,
        }
        if role == "outsider":
            return
        job = project.jobs.create(kind="live-models", user=user, state="failed", params={"opaque": True})
        caller.own["own_job"] = job.pk
        if role in ("administrator", "manager"):
            members.unblind(project, user, [self.target.pk])
        if role in ("administrator", "manager", "expert"):
            task, practice = member.tasks(2)
            truth = self.target.annotations.first()
            points = {"points": truth.points, "truth": truth.points, "scheme_version": truth.scheme_version}
            Task.objects.filter(pk=practice["id"]).update(practice=True, state="submitted")
            Trial.objects.create(task_id=practice["id"], passed=True, error=0, **points)
            caller.own |= {"own_task": task["id"], "own_trial": practice["id"]}
        if role in ("administrator", "manager", "model team"):
            file = SimpleUploadedFile("p.csv", b"image,point,x,y\n0.jpg,LI4,20,30\n")
            job = member.finish(
                member.post(self.lab.api + "imports/", {"files": file, "model": "m", "dry_run": True}).json()
            )
            caller.own |= {"own_preview": job["id"], "own_upload": job["result"]["upload"]}

    def values(self, caller):
        now = {"code": pyotp.TOTP(KEY).now(), "username": self.bystander.user.username}
        return self.things | self.bystander.own | {"own_slug": self.lab.project.slug} | caller.own | now

    @staticmethod
    def template(pattern, fields):
        """`images/<int:pk>/` as `images/{image}/`, unless the fields give that blank."""

        def blank(match):
            before, name = match[1] or "", match[2]
            default = before.removesuffix("/").removesuffix("s") if name in ("pk", "secret") else name
            return before + fields.get(name, f"{{{default}}}")

        return re.sub(r"(\w+/)?<\w+:(\w+)>", blank, pattern)

    # What a line of the table may ask for with `given`. What they return is added to the form.

    def second_factor(self, caller):
        if caller.user:
            TOTP.activate(caller.user, KEY)
            RecoveryCodes.activate(caller.user).mark_as_viewed()

    def test_split(self, caller):
        release = self.lab.project.releases.get()
        release.facts["splits"]["test"] = release.facts["splits"]["train"]
        release.save()

    def settings_form(self, caller):
        form = model_to_dict(self.lab.project, SETTINGS) | {"name": "Renamed"}
        return {name: value for name, value in form.items() if value not in (None, [])}

    def of_cases(self, caller):
        Project.objects.update(kind="prescriptions")

    def of_seen_cases(self, caller):
        self.of_cases(caller)
        if caller.user:
            members.unblind(self.lab.project, caller.user)

    def anchored_tasks(self, caller):
        Task.objects.update(anchors=["LI4"])

    def earlier_work(self, caller):
        self.lab.project.images.update(subject=self.things["subject"])
        if rater := Rater.objects.filter(user=caller.user, user__isnull=False).first():
            self.target.annotations.filter(rater__name="a").update(rater=rater)

    def twins(self, caller):
        self.lab.project.twins.create(stickered=self.image, clean_photo_id=self.things["copy"])

    def thermal_layers(self, caller):
        stored = model_to_dict(self.thermal, ["kind", "file", "sha256"])
        companions.attach([Companion(image=image, **stored) for image in self.lab.project.images.all()])

    def held_image(self, caller):
        Slice.objects.bulk_create(Slice(image=image, text="held") for image in self.lab.project.images.all())

    def excluded_copies(self, caller):
        exclude_copies(self.lab.project, True)
