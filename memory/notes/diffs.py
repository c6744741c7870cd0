import re
from difflib import SequenceMatcher


def word_diff(before: str, after: str) -> list[tuple[str, str]]:
    """Pieces of text, each marked "same", "removed" or "added", that turn one wording into the other."""
    old, new = (re.findall(r"\S+\s+", f"{text} ") for text in (before, after))
    matcher = SequenceMatcher(
        None, [word.strip() for word in old], [word.strip() for word in new], autojunk=False
    )
    pieces = []
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            pieces.append(("removed", "".join(old[old_start:old_end])))
        pieces.append(("same" if tag == "equal" else "added", "".join(new[new_start:new_end])))
    return [(mark, text) for mark, text in pieces if text]
