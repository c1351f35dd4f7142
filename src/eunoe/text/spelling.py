"""Slips of the keyboard."""

SHORTEST_REPAIRED = 4  # letters: shorter words are all one slip away from each other


def within(a: str, b: str, slips: int) -> bool:
    """Whether that many letters changed, dropped, added or swapped turn one word into the other."""
    if abs(len(a) - len(b)) > slips or not slips:
        return a == b
    same = next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), None)
    if same is None:
        return True
    a, b, slips = a[same:], b[same:], slips - 1
    swapped = a[:2] == b[1::-1] and within(a[2:], b[2:], slips)
    return swapped or within(a[1:], b[1:], slips) or within(a[1:], b, slips) or within(a, b[1:], slips)


def differ_by_slips(a: str, b: str) -> bool:
    """Whether two texts are the same but for case, spacing and mistyped words. A changed number is no slip."""
    first, second = ([word.strip(".,") for word in text.lower().split()] for text in (a, b))
    return len(first) == len(second) and all(
        x == y or (min(len(x), len(y)) > 3 and (x + y).isalpha() and within(x, y, 1))
        for x, y in zip(first, second, strict=True)
    )
