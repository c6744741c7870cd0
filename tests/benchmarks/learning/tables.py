from collections import Counter
from itertools import compress
from statistics import fmean

from memory.learning.models import Activation, Suggestion
from memory.learning.proposals.relations import claim_of
from memory.learning.tidying import listing
from memory.notes.models import Recall
from tests.benchmarks.tables import table


def show(replays):
    off = replays["off"].results
    faults = [result.incident.fault for result in off]
    recurs = [bool(fault[1]) and fault in faults[:position] for position, fault in enumerate(faults)]
    print(f"\n{len(off)} incidents, of which {sum(recurs)} repeat an earlier fault.\n")
    header = ("Replay", "Right service first", "Root causes", "Wrong ones", "Not wrong with memory off")
    table(
        (*header, "Tool calls, recurring", "Tool calls, others"),
        [_row(replay, off, recurs) for replay in replays.values()],
    )
    if "memory" in replays:
        print()
        table(("With memory on", ""), _about_notes(replays["memory"], off))


def _row(replay, off, recurs):
    results = replay.results
    faulty = [result for result in results if result.incident.culprit]
    return (
        replay.label,
        f"{sum(result.right for result in faulty)} of {len(faulty)}",
        sum(result.outcome == "root_cause" for result in results),
        sum(result.wrong_root_cause for result in results),
        sum(
            ours.wrong_root_cause and not theirs.wrong_root_cause
            for ours, theirs in zip(results, off, strict=True)
        ),
        _calls(results, off, recurs),
        _calls(results, off, [not recurring for recurring in recurs]),
    )


def _calls(results, off, chosen):
    if not any(chosen):
        return "none"
    ours, theirs = (fmean(result.tool_calls for result in compress(side, chosen)) for side in (results, off))
    return f"{ours:.2f}" if results is off else f"{ours:.2f} ({ours / theirs - 1:+.1%})"


def _about_notes(memory, off):
    notes = list(memory.notes())
    incidents = {result.run: result.incident for result in memory.results}

    def blames_the_culprit(note, *runs):
        return all([incidents[run].culprit] == note.services for run in (note.run_id, *runs))

    activations = Activation.objects.filter(version__note__in=[note.note_id for note in notes])
    true = [blames_the_culprit(row.version, row.first.run_id, row.second.run_id) for row in activations]
    helped_runs = set(Recall.objects.filter(verdict="helped").values_list("run", flat=True))
    helped = [result.run in helped_runs for result in memory.results]
    for operator in memory.operators.values():
        listing.near_duplicates(operator.team)
    listed = Suggestion.objects.filter(version__in=notes).count()
    claims = {(note.team_id, str(note.signal_check or claim_of(note))) for note in notes}
    titles = {(note.team_id, note.title) for note in notes}
    statuses = Counter(note.status for note in notes)
    return [
        ("Notes", ", ".join(f"{count} {status}" for status, count in statuses.most_common())),
        (
            "Notes that blame their incident's culprit",
            f"{sum(map(blames_the_culprit, notes))} of {len(notes)}",
        ),
        ("Automatically activated notes that are true", f"{sum(true)} of {len(true)}"),
        (f"Tool calls in the {sum(helped)} runs that a note helped", _calls(memory.results, off, helped)),
        ("Notes with another's check or title", len(notes) - min(len(claims), len(titles))),
        ("Near-duplicates that the tidy-up lists", listed),
        (
            "Further notes about one injected fault",
            len(notes) - len({incidents[note.run_id].fault for note in notes}),
        ),
    ]
