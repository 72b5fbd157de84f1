"""Random literals of many shapes. They are made here, with nothing from the layer that must keep them."""

import string


def random_literal(rng):
    def word():
        return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 7)))

    def number():
        return str(rng.randint(11, 9999))

    shapes = [
        lambda: (
            rng.choice(["{%s}", "{{ %s.x }}", "${%s}", "$%s", "%%(%s)s", "<%s>", "[[%s]]", "@%s"]) % word()
        ),
        lambda: rng.choice(["#%s", "r/%s", "--%s", ":%s:", "__%s__", "%s()", "`%s -x`", "~/.%s"]) % word(),
        lambda: f"[{word().upper()}]",
        lambda: f"{word()}.{rng.choice(['yaml', 'tar.gz', 'rs', 'co.uk', 'toml'])}",
        lambda: (
            f"{rng.choice(['', 'https://', 'www.'])}{word()}.org/{word().title()}?id={number()}&q=_{word()}_"
        ),
        lambda: f"{word()}.{word()}+{number()}@{word()}.com",
        lambda: "\\".join([rng.choice(["C:", "\\\\host"]), word().title(), word(), word()]),
        lambda: "/".join(["", word(), word(), f"{word()}_{number()}"]),
        lambda: f"{word()[:2]}K{number()}{rng.choice('#$%^&*+=')}{word().title()}{rng.choice('$#%9')}",
        lambda: f"{word().upper()}-{number()}",
        lambda: f"v{number()}.{rng.randint(0, 9)}.1-rc2",
        lambda: rng.choice(["<= ", ">", "~", "±", "-", ""]) + number() + rng.choice([" mg", "°C", " €", "%"]),
        lambda: f"{rng.choice('$£₹')}{number()}.{rng.randint(10, 99)}",
        lambda: f"+44 20 {rng.randint(1000, 9999)} {rng.randint(1000, 9999)}",
        lambda: rng.choice(
            ["⭐", "⏰", "▶️", "👍🏽", "👩‍👩‍👧", "🇯🇵", "1️⃣", "&amp;", "&lt;", "→", "%s", "%1$d"]
        ),
    ]
    return rng.choice(shapes)()
