"""Fails on a string that is not marked for translation, or marked and not translated."""

import html
import os
import re
import shutil
import subprocess
import sys

import pytest
from babel.messages.pofile import read_po
from django.template.base import Lexer, TokenType

from tests.conftest import ROOT

APPS = ("annotate", "config", "datasets", "prescriptions", "projects")
SOURCES = ("acumark", *APPS, "templates", "frontend/src", "locale")
SAME_IN_CHINESE = {"Acumark", "API", "CSV", "YAML", "HTML", "SHA", "mm", "px"}
METRICS = {"AP", "AR", "AUC", "Dice", "Hausdorff", "ICC", "IoU", "NME", "OKS", "PCK", "SSIM"}
AS_TYPED = {"LI", "Quchi", "fx", "fy", "cx", "cy"}
KEY_NAMES = {"Enter", "Tab", "Shift", "Ctrl", "Esc", "Space", "Alt", "Delete", "Backspace"}


def placeholders(text):
    return sorted(set(re.findall(r"%\(\w+\)\w|\{\w*\}", text)))


@pytest.fixture(scope="module")
def extracted(tmp_path_factory):
    """The catalogues as `make messages` would leave them."""
    if not shutil.which("xgettext"):
        pytest.skip("GNU gettext is not installed")
    copy = tmp_path_factory.mktemp("messages")
    for source in SOURCES:
        shutil.copytree(ROOT / source, copy / source, ignore=shutil.ignore_patterns("__pycache__"))
    for options in (["--extension=html,py"], ["--extension=ts", "--domain=djangojs"]):
        command = [sys.executable, "-I", "-m", "django", "makemessages", "--locale=zh_Hans", *options]
        subprocess.run(command, cwd=copy, env={"PATH": os.environ["PATH"]}, check=True)
    return copy / "locale/zh_Hans/LC_MESSAGES"


@pytest.mark.parametrize("domain", ["django", "djangojs"])
def test_every_marked_string_is_translated_with_its_placeholders(extracted, domain):
    with (extracted / f"{domain}.po").open("rb") as file:
        messages = [message for message in read_po(file) if message.id]
    assert len(messages) > 20
    faulty = []
    for message in messages:
        source, text = (
            (message.id[-1], message.string[0]) if message.pluralizable else (message.id, message.string)
        )
        if message.fuzzy or not text or placeholders(source) != placeholders(text):
            faulty.append(source)
    assert faulty == []


def unmarked_words(template):
    text, inside = "", False
    for token in Lexer(template).tokenize():
        if token.token_type == TokenType.BLOCK and "blocktranslate" in token.contents.split()[0]:
            inside = not token.contents.startswith("end")
        text += token.contents if token.token_type == TokenType.TEXT and not inside else " "
    shown = re.findall(r'\b(?:alt|title|placeholder|aria-label|data-confirm)="([^"]*)"', text)
    shown.append(re.sub(r"<(style|code)\b.*?</\1>|<[^>]*>", " ", text, flags=re.DOTALL))
    words = set(re.findall(r"[A-Za-z]{2,}", html.unescape(" ".join(shown))))
    return words - SAME_IN_CHINESE - METRICS - AS_TYPED - KEY_NAMES


def test_templates_hold_no_unmarked_words():
    assert unmarked_words('<a title="Open">{% translate "Yes" %} now</a>') == {"Open", "now"}
    found = {file: unmarked_words(file.read_text()) for file in (ROOT / "templates").rglob("*.html")}
    assert {name: words for name, words in found.items() if words} == {}
