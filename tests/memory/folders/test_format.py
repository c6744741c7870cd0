import stat
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.folders import layout, records
from memory.folders.names import free_name, name_from
from memory.folders.records import BadRecord, Record

WHEN = datetime(2026, 7, 9, 10, tzinfo=UTC)
FILE = """\
---
name: prod-cluster
type: infrastructure
description: Prod: eks-1 # not a comment
created: 2026-07-09T10:00:00+00:00
updated: 2026-07-09T10:00:00+00:00
source: tool
evidence: "kubectl" said: [eks-1]
verified: true
owner: platform
---
The cluster is eks-1.

---

    indented
"""


def parse(text):
    return records.parse(text, "prod-cluster", WHEN)


def test_the_header_is_not_yaml_and_is_written_back_as_it_was():
    record = parse(FILE)
    assert (record.description, record.evidence) == ("Prod: eks-1 # not a comment", '"kubectl" said: [eks-1]')
    assert (record.verified, record.extra) == (True, {"owner": "platform"})
    assert records.render(record) == FILE


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + FILE,
        FILE.replace("\n", "\r\n"),
        FILE.replace("\n", "\r"),
        "\n" + FILE.replace("type:", "\ntype:") + "\n\n",
        FILE.replace("type: infrastructure", "Type:   Infrastructure ").replace("true", "True"),
        FILE.replace("10:00:00+00:00", "12:00:00+02:00"),
        FILE.replace("T10:00:00+00:00", " 10:00 UTC"),
    ],
)
def test_a_file_reads_the_same_however_an_editor_saved_it(tmp_path, saved):
    (tmp_path / "prod-cluster.md").write_bytes(saved.encode())
    assert layout.read_folder(tmp_path).records == {"prod-cluster": parse(FILE)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Just a note.", "no header"),
        (FILE.replace("infrastructure", "recipe"), "unknown type “recipe”"),
        (FILE.replace("2026-07-09T10:00:00+00:00", "01/02/2026"), "updated is “01/02/2026”"),
        (FILE.replace("owner: platform", "type: user"), "“type” twice"),
        (FILE.replace("true", "perhaps"), "not true or false"),
        (FILE + "x" * 10_000, "longer than 10,000"),
        (FILE + "\0", "not text"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(BadRecord, match=cause):
        parse(text)


def test_only_memory_files_are_memories_and_a_bad_one_does_not_stop_the_rest(tmp_path):
    for path in [
        "a.md",
        "MEMORY.md",
        "memory_summary.md",
        ".hidden.md",
        "notes.txt",
        "sessions/s.md",
        ".archive/b.md",
    ]:
        layout.write_file(tmp_path, path, FILE)
    (tmp_path / "wide.md").write_bytes(FILE.encode("utf-16"))
    (tmp_path / "link.md").symlink_to(tmp_path / "a.md")
    folder = layout.read_folder(tmp_path)
    assert {name: record.archived for name, record in folder.records.items()} == {"a": False, "b": True}
    assert folder.problems.keys() == {"wide.md", "link.md"}


def test_files_and_folders_are_private(tmp_path):
    layout.write_file(tmp_path / "new", ".archive/a.md", FILE)
    modes = [
        stat.S_IMODE(path.stat().st_mode)
        for path in [tmp_path / "new", *sorted((tmp_path / "new").rglob("*"))]
    ]
    assert modes == [0o700, 0o700, 0o600]


@pytest.mark.parametrize(
    ("title", "name"),
    [("Prod Cluster!", "prod-cluster"), ("Café", "cafe"), ("MEMORY", "memory-note"), ("../../etc", "etc")],
)
def test_names(title, name):
    assert name_from(title) == name


def test_titles_in_other_scripts_get_different_names():
    assert len({name_from(title) for title in ["本番", "検証", "prod 東京", "prod 大阪"]}) == 4


@given(st.text(max_size=120))
def test_any_title_gives_a_valid_name_that_maps_to_itself(title):
    for name in (name_from(title), free_name(name_from(title), {name_from(title)})):
        assert name == name_from(name) != "memory"
        assert len(name) <= 64
        assert all(part.isascii() and part.isalnum() for part in name.split("-"))


TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=60)


@given(
    TEXT.map(records.one_line).filter(bool),
    TEXT.map(records.plain_lines),
    st.sampled_from([True, False, None]),
)
def test_what_is_written_reads_back(line, body, verified):
    record = Record("prod-cluster", "user", line, body, WHEN, WHEN, "user", line, verified)
    assert parse(records.render(record)) == record
