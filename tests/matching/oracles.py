"""What the tests of matching share."""


def random_text(rng, pieces, longest):
    return "".join(rng.choices(pieces, k=rng.randint(0, longest)))


def windows_reference(mask, name):
    def matches(mask, name):
        if mask[:1] == b"*":
            return any(matches(mask[1:], name[skipped:]) for skipped in range(len(name) + 1))
        if not mask or not name:
            return mask == name
        return mask[:1] in (b"?", name[:1]) and matches(mask[1:], name[1:])

    parts = mask.encode().lower().split(b";")
    return mask == "*.*" or any(matches(part.lstrip(b" "), name.encode().lower()) for part in parts)
