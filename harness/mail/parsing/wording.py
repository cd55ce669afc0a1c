"""What a block's words say about its being the destination, whichever country they name."""

import re

import numpy as np

from harness.mail.parsing.gazetteer import CITY, NAME, STATE
from harness.mail.parsing.parser import Parse

_CUES = {
    "title": r"\A\W*(to\b|mrs?\b|miss\b|ms\b|dr\b|messrs|master|rev\b|pvt|lt\b|herrn?\b|frau\b|fam|mme|mlle|m\. "
    r"|monsieur|madame|sr\b|sra\b|sig)",
    "sender": r"^\W*(from|sender|abs|exp|remit|mitt|afz)\b|return|undeliver|retour",
    "imprint": r"print|made in|publish|imprim|photo|©|www|\.com|\btel\b|rights|editio|recycl|post ?card|address|space",
    "postage": r"postage|permit|paid|prsrt|deliver|royal mail|\b\d\d?[./-]\d\d?[./-]\d\d|\b[ap]\.?m\b"
    r"|\b(jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)\b",
    "prose": r"\b(dear|the|and|you|we|is|are|was|will|have|here|love|from|this|for|hello|hi|greetings|very|with|all"
    r"|yours|liebe|und|ich|je|et|nous|que)\b|!",
}
_PATTERNS = {name: re.compile(pattern, re.IGNORECASE | re.MULTILINE) for name, pattern in _CUES.items()}
DESCRIPTIONS = {
    "read": "",
    "legible": "legible",
    "illegible": "hardly legible",
    "worst line": "a line is illegible",
    "place": "names a place",
    "country": "names a country",
    "code": "has a postal code",
    "street": "has a street",
    "one line": "is a single line",
    "place alone": "is only a place",
    "place last": "ends with a place",
    "aside": "opens with an endorsement",
    "title": "opens with `To` or a title",
    "sender": "says `From` or `Return`",
    "imprint": "is worded like an imprint",
    "postage": "is worded like a postmark",
    "prose": "is worded like a message",
}


def wording_of(parsed: Parse) -> np.ndarray:
    """A value for each of `DESCRIPTIONS`. All are bounded, so that no legible sender outweighs the layout."""
    lines, address = parsed.lines, parsed.address
    text = "\n".join(" ".join(read.text for _, read in parsed.read[number]) for number in sorted(parsed.read))
    worst = min(float(line.letters.confidences.sum() / (len(line.letters.text) + 0.5)) for line in lines)
    place, last = np.tanh(max(0.0, parsed.support) / 4), next((line for line in lines if not line.aside), lines[0])
    element = address.likeliest([NAME, CITY, STATE])
    counts = {name: len(pattern.findall(text)) for name, pattern in _PATTERNS.items()}
    values = {
        "read": 1,
        "legible": 4 * max(parsed.legibility - 0.75, 0),
        "illegible": 4 * np.clip(0.75 - parsed.legibility, 0, 0.4),
        "worst line": 2 * max(0.7 - worst, 0),
        "place": place,
        "country": address.likeliest([NAME]) is not None,
        "code": address.coded is not None,
        "street": any(line.street for line in lines[1:]),
        "one line": len(lines) == 1,
        "place alone": place * (len(lines) == 1),
        "place last": last.code is not None or (element is not None and element.line is last),
        "aside": lines[-1].aside,
        **{name: min(count, 1) for name, count in counts.items()},
        "prose": min(counts["prose"], 4) / 2,
    }
    return np.array([values[name] for name in DESCRIPTIONS], float)
