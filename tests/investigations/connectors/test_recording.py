import gzip
import io
import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given, settings
from hypothesis import strategies as st

from accounts.errors import Invalid, TooLarge
from investigations.connectors.recording import Recording, RecordingError, RecordingTooLarge, files, source
from investigations.connectors.tools.sources import Focus, Window
from investigations.pipeline import recordings

AT = 1_741_097_100
CASE = json.dumps({"alert_time": AT, "alert": {"service": "web", "summary": "Slow"}}, indent=1)
HEADER = "timestamp,service,metric,value\n"
SPANS = "trace_id,span_id,parent_id,service,operation,start,duration_ms\n"


def opened(folder, name, content):
    (folder / "case.json").write_text(CASE)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Recording(folder)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("metrics.csv", f"{HEADER}{AT},web,cpu,1.5\n"),
        ("METRICS.CSV.gz", gzip.compress(f"{HEADER}{AT},web,cpu,1.5".encode(), mtime=0)),
        ("metrics.csv", f"\ufeffExport\r\n\r\nTimestamp;Service;Metric;Value\r\n;;;\r\n{AT};web;cpu;1,5\r\n"),
        ("metrics.csv", "value\tmetric\tservice\ttimestamp\n1.5\tcpu\tweb\t2025-03-04 14:05:00\n"),
        ("metrics.csv", f'{HEADER}"2025-03-04T15:05:00+01:00", web , cpu,1.5e0,\n'),
    ],
)
def test_metrics_as_people_save_them(tmp_path, name, content):
    window = Window(AT - 60, AT + 60)
    [series] = opened(tmp_path, name, content).series(window, Focus(AT, window)).items
    assert (series.service, series.metric, [*series.times], [*series.values]) == ("web", "cpu", [AT], [1.5])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("metrics.csv", "timestamp,service,value\n", "line 1: the header lacks metric"),
        ("metrics.csv", f"{HEADER}\n{AT},web,cpu\n", "line 3: expected 4 fields"),
        ("metrics.csv", f'{HEADER}{AT},web,cpu,"1,234"\n', "line 2: value is '1,234'"),
        ("metrics.csv", f"{HEADER}04/03/2025,web,cpu,1\n", "line 2: timestamp is '04/03/2025'"),
        ("metrics.csv", f"{HEADER}{AT}000,web,cpu,1\n", "line 2: .* Unix times are in seconds"),
        ("metrics.csv", HEADER.encode() + b"1,caf\xe9,cpu,1\n", "line 2: not UTF-8"),
        ("spans.csv", f"{SPANS}t,s,,web,GET,{AT},-1\n", "line 2: duration_ms"),
        (
            "logs.jsonl",
            f'{{"timestamp": {AT}, "service": "web", "message": ""}}\n{{"time',
            "line 2: not JSON",
        ),
        ("changes.jsonl", f'{{"timestamp": {AT}}}', "line 1: service is missing"),
        ("logs.jsonl.gz", b"not packed", "cannot be read"),
    ],
)
def test_a_malformed_file_is_named_with_its_line(tmp_path, name, content, message):
    with pytest.raises(RecordingError, match=rf"^{name},? {message}"):
        opened(tmp_path, name, content)


def test_the_size_limit_counts_unpacked_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 10_000)
    with pytest.raises(RecordingTooLarge):
        opened(tmp_path, "logs.jsonl.gz", gzip.compress(b"\n" * 10_001))


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, content in {"case.json": CASE, **members}.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return packed.getvalue()


def uploaded(content):
    with recordings.unpacked([SimpleUploadedFile("run.zip", content)]) as folder:
        return recordings.open_recording(folder)


@pytest.fixture
def home(settings, tmp_path):
    settings.HOME_DIR = tmp_path


@pytest.mark.parametrize(
    ("name", "piece", "times", "limit"),
    [
        ("logs.jsonl", b"\n", 200_000, "100,000 lines"),
        ("spans.csv", b"\r", 200_000, "100,000 lines"),
        ("metrics.csv", b"a", 21_000_000, "20,000,000 bytes"),
        ("metrics.csv", b",", 2_000_000, "1,500,000 commas and brackets"),
        ("logs.jsonl", b"[{", 800_000, "1,500,000 commas and brackets"),
        ("case.json", b"[],", 400_000, "1,000,000 bytes of case.json"),
    ],
)
def test_a_small_file_that_unpacks_to_much_is_refused_unread(home, tmp_path, name, piece, times, limit):
    packed = gzip.compress(piece * times)
    for members in ({name: piece * times}, {f"{name}.gz": packed}):
        with pytest.raises(TooLarge, match=limit):
            uploaded(zipped(members))
    (folder := tmp_path / "plain").mkdir()
    (folder / "case.json.gz").write_bytes(gzip.compress(CASE.encode()))
    (folder / f"{name}.gz").write_bytes(packed)
    with pytest.raises(RecordingTooLarge, match=limit):
        Recording(folder)


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_that_cannot_be_unpacked_in_pieces_is_refused(home, method):
    with pytest.raises(Invalid, match="Deflate"):
        uploaded(zipped({}, method))


WHOLE = zipped({"metrics.csv.gz": gzip.compress(f"{HEADER}{AT},web,cpu,1\n".encode(), mtime=0)})


@settings(max_examples=200)
@given(st.dictionaries(st.integers(0, len(WHOLE) - 1), st.integers(0, 255), max_size=3))
def test_a_damaged_zip_is_read_or_refused(home, damage):
    try:
        outcome = uploaded(bytes(damage.get(at, byte) for at, byte in enumerate(WHOLE))).service
    except (Invalid, TooLarge):
        outcome = "refused"
    assert outcome in (("web", "refused") if damage else ("web",))


@pytest.mark.parametrize("trace_id", ["0" * 32, "00000000", "", "-", "null", "4bf92f3577b34da6"])
def test_too_many_lines_with_one_trace_id_leave_a_sample(tmp_path, monkeypatch, trace_id):
    monkeypatch.setattr(source, "MAX_EVENTS", 1000)
    line = {"timestamp": AT, "service": "web", "message": "tick"}
    traced = [line | {"trace_id": f"{number // 3 + 1:032x}", "message": "step"} for number in range(1200)]
    lines = [*traced, *[line | {"trace_id": trace_id}] * 1200]
    window = Window(AT - 60, AT + 60)
    found = opened(tmp_path, "logs.jsonl", "\n".join(map(json.dumps, lines))).logs(window, Focus(AT, window))

    steps = [each.trace_id for each in found.items if each.message == "step"]
    assert found.sampled
    assert len(steps) == 3 * len(set(steps)) == pytest.approx(300, abs=50)
    assert len(found.items) - len(steps) == pytest.approx(300, abs=50)
    assert "0" * 32 not in {each.trace_id for each in found.items}


@given(st.sampled_from(["metrics.csv", "spans.csv", "logs.jsonl", "case.json"]), st.text(max_size=80))
def test_any_text_is_read_or_refused_by_name(tmp_path_factory, name, text):
    header = {"metrics.csv": HEADER, "spans.csv": SPANS}.get(name, "")
    try:
        outcome = opened(tmp_path_factory.mktemp("any"), name, header + text).service
    except RecordingError as error:
        outcome = str(error).partition(",")[0]
    assert outcome in ("web", name)


@pytest.mark.parametrize(
    ("moment", "services", "alerting"), [(AT + 2, ["Web"], "Web"), (AT, ["WEB", "Web"], "web")]
)
def test_two_spellings_are_one_service_unless_both_report_at_once(tmp_path, moment, services, alerting):
    recording = opened(
        tmp_path, "metrics.csv", f"{HEADER}{AT},Web,cpu,1\n{AT + 1},Web,cpu,1\n{moment},WEB,cpu,1\n"
    )
    window = Window(AT - 60, AT + 60)
    assert [series.service for series in recording.series(window, Focus(AT, window)).items] == services
    assert recording.service == alerting
