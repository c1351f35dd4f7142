"""Compare words and texts while allowing for typos."""

MIN_CORRECTED_LENGTH = 4  # letters: shorter words are all one typo away from each other


def within_edits(a: str, b: str, edits: int) -> bool:
    """Return whether at most so many letters changed, dropped, added or swapped turn one word into the other."""
    if abs(len(a) - len(b)) > edits or not edits:
        return a == b
    same = next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), None)
    if same is None:
        return True
    a, b, edits = a[same:], b[same:], edits - 1
    swapped = a[:2] == b[1::-1] and within_edits(a[2:], b[2:], edits)
    return (
        swapped or within_edits(a[1:], b[1:], edits) or within_edits(a[1:], b, edits) or within_edits(a, b[1:], edits)
    )


def differ_by_typos(a: str, b: str) -> bool:
    """Return whether two texts are the same but for case, spacing and typos. A changed number is no typo."""
    first, second = ([word.strip(".,") for word in text.lower().split()] for text in (a, b))
    return len(first) == len(second) and all(
        x == y or (min(len(x), len(y)) > 3 and (x + y).isalpha() and within_edits(x, y, 1))
        for x, y in zip(first, second, strict=True)
    )
