"""Lines of random words in many languages, handwritten by synthetic writers or printed."""

from functools import cache
from random import Random

import numpy as np
from PIL import Image, ImageDraw

from harness.synth.printing import font_of
from harness.synth.writers import make_writer, writable
from harness.synth.writing import write_lines

# French is left out, as real lines of it are at hand.
LANGUAGES = [*["en"] * 6, *["de"] * 4, "es", "es", "it", "it", "pt", "nl", "sv", "da", "fi", "pl", "cs", "ro", "tr"]
LANGUAGES += ["hu", "lt", "lv", "is", "ca", "id"]
WORDS = 20_000
TYPEFACES = ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono", "DejaVuSerif", "STIXGeneral", "STIXGeneralItalic")
NUMBERS = ["#", "##", "###", "####", "#####", "#.##", "##.##", "#,###", "##/##/####", "##:##", "##-###", "(###)", "##%"]
NUMBERS += ["A#", "AA# #AA", "A##A#", "$#.##", "£##", "## €", "N°##", "#x", "&", "-", "@", "+##", "=", "*"]
MARKS = ("{},",) * 6 + ("{}.",) * 5 + ("{};", "{}:", "{}!", "{}?", "({})", '"{}"', "{}'s", "{}-", "[{}]", "{}/")


def text_line(number: int, printed: bool) -> tuple[np.ndarray, str]:
    """The pixels and the text of the line with this number."""
    random = Random(number)
    words, weights = _words(random.choice(LANGUAGES))
    case = random.choice([str.lower] * 5 + [str.capitalize] * 2 + [str.upper] * (4 if printed else 2))
    tokens = []
    for word in random.choices(words, cum_weights=weights, k=random.choice([1, 2, 3, 4, 6, 8])):
        word = word.capitalize() if case is str.lower and random.random() < 0.15 else case(word)
        if random.random() < (0.3 if printed else 0.15):
            drawn = {"#": "0123456789", "A": "ABCDEFGHIJKLMNOPQRSTUVWXYZ"}
            word = "".join(random.choice(drawn.get(sign, sign)) for sign in random.choice(NUMBERS))
        tokens.append(random.choice(MARKS).format(word) if random.random() < 0.15 else word)
    text = " ".join(tokens)
    if not printed:
        text = writable(text) or "x"
        return write_lines(text, make_writer(number // 10), number, margin=0.3)[0], text
    font = font_of(random.choice(TYPEFACES), random.randint(13, 34), shaped=True)
    _, _, right, bottom = font.getbbox(text)
    sheet = Image.new("L", (int(right) + 12, int(bottom) + 8), 255)
    ImageDraw.Draw(sheet).text((6, 2), text, 0, font)
    return np.asarray(sheet.resize((round(sheet.width * random.uniform(0.7, 1.15)), sheet.height))), text


@cache
def _words(language: str) -> tuple[list[str], list[float]]:
    """With cumulative weights that are flatter than the words' own frequencies."""
    from wordfreq import top_n_list

    words = [word for word in top_n_list(language, WORDS, "small") if word.isalpha() and max(word) < "ſ"]
    # The lists are case-folded, which spells ß as ss.
    words += [word.replace("ss", "ß") for word in words if language == "de" and "ss" in word]
    return words, np.cumsum((np.arange(len(words)) + 20.0) ** -0.6).tolist()
