from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from acumark import prose

PIECES = [*"\\`*_[]()<>|~#&!-+=:. \n1a合", "amp;", "<b>", "http://a.example", "---", "1. ", "    "]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)


@given(texts)
@settings(max_examples=300)
def test_a_markdown_parser_finds_only_the_text_wherever_it_stands(text):
    table = prose.Table([text, text], [[text, text]])
    written = prose.markdown(text, [prose.Section(text, [text, prose.Bullets([text, text]), table])])
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(written)
    lines = [
        [(part.type, part.content) for part in token.children] for token in tokens if token.type == "inline"
    ]
    assert lines == [[("text", " ".join(text.split()))]] * 9


def test_ordinary_text_is_left_readable():
    for text in ("CC BY-NC 4.0", "LI4_L", "EX-UE9.2_L", "< 30", "Li & Wu (2020), doi:10.1/a#b"):
        assert prose.escape(text) == text
