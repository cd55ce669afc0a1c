"""What the post and the printer add to a piece: stamps, postmarks, bar codes, stickers and pictures."""

import cv2
import numpy as np

from curate.core.geometry import box_polygon
from curate.core.records import DESTINATION, Box, Region
from harness.synth import phrases
from harness.synth.canvas import BLACK, Canvas, Colour
from harness.synth.phrases import phrase
from harness.synth.printing import TYPEFACES, print_lines
from harness.synth.writing import Written

POSTAL_INKS: tuple[Colour, ...] = (BLACK, (60, 60, 65), (110, 110, 115), (150, 150, 150), (190, 70, 80), (60, 90, 150))


def postage(canvas: Canvas, stamped: float = 0.9) -> None:
    """Stamps or franking, mostly at the top right, and the postmark that cancels them."""
    x, y = canvas.between(0.95, 0.99), canvas.between(0.02, 0.07)
    if canvas.chance(0.08):
        x, y = canvas.rng.choice([(0.2, 0.05), (0.25, 0.65), (0.97, 0.68), (0.6, 0.04)])
    if canvas.chance(stamped):
        for _ in range(canvas.rng.choices([1, 2, 3, 4], [10, 3, 2, 1])[0]):
            x -= stamp(canvas, x, y) + canvas.between(0, 0.01)
    elif canvas.chance(0.8):
        lines = [phrase(phrases.FRANKING, canvas.rng, canvas.origin) for _ in range(canvas.rng.randint(2, 5))]
        pixels, regions = canvas.printed(lines, canvas.between(0.01, 0.022), align=canvas.rng.choice([0, 0.5]))
        if canvas.chance(0.6):
            cv2.rectangle(pixels, (0, 0), (pixels.shape[1] - 1, len(pixels) - 1), (0,), 2)
        canvas.put((pixels, regions), "franking", "print", (0.65, 0.03, 0.98, 0.3), ink=canvas.rng.choice(POSTAL_INKS))
        x -= 0.15
    if canvas.chance(0.15 + 0.75 * stamped):
        postmark(canvas, x - canvas.between(-0.05, 0.25), y + canvas.between(0.05, 0.17))
    if canvas.chance(0.15):
        postmark(canvas, canvas.between(0.1, 0.95), canvas.between(0.1, 0.9))


def stamp(canvas: Canvas, right: float, top: float) -> float:
    """Gives its width."""
    width, height = (round(canvas.unit * canvas.between(*sizes)) for sizes in ((0.13, 0.25), (0.15, 0.25)))
    x, y = round(right * canvas.width) - width, round(top * canvas.height)
    box = x, y, x + width, y + height
    if x > 0 and box[3] < canvas.height and not canvas.touches(box, DESTINATION):
        face = picture(canvas, width, height)
        words = [phrase("{country}|{country} POSTAGE|{number}c|{country} {number}", canvas.rng, canvas.origin)]
        legend = print_lines(words, canvas.rng.choice(TYPEFACES), height * canvas.between(0.08, 0.14))[0]
        legend = legend[:, : width - 16]
        face[-len(legend) - 8 : -8, 8 : 8 + legend.shape[1]] = (legend if canvas.chance(0.5) else ~legend)[..., None]
        cv2.rectangle(face, (0, 0), (width - 1, height - 1), (240, 238, 230), canvas.rng.randint(2, 12))
        canvas.pixels[y : box[3], x : box[2]] = face
        canvas.note("stamp", "mark", box)
    return width / canvas.width


def picture(canvas: Canvas, width: int, height: int) -> np.ndarray:
    """Patches of colour, with detail at several scales."""
    colours = canvas.noise.uniform(30, 220, 3) + canvas.noise.normal(0, canvas.between(10, 60), (5, 5, 3))
    pixels = cv2.resize(colours.clip(0, 255).astype(np.uint8), (width, height), interpolation=cv2.INTER_CUBIC)
    for _ in range(canvas.rng.randint(3, 40)):
        corners = canvas.noise.uniform(0, (width, height)) + canvas.noise.normal(
            0, width * canvas.between(0.02, 0.2), (5, 2)
        )
        shade = (canvas.noise.uniform(0, 255) + canvas.noise.normal(0, 30, 3)).tolist()
        cv2.fillPoly(pixels, [corners.astype(np.int32)], shade, cv2.LINE_AA)
    return pixels


def background(canvas: Canvas) -> None:
    """A pale picture behind everything, or a rough surface."""
    if canvas.chance(0.7):
        behind = cv2.resize(picture(canvas, canvas.width // 2, canvas.height // 2), (canvas.width, canvas.height))
    else:
        grain = canvas.noise.integers(0, 256, (canvas.height // 3, canvas.width // 3, 1), np.uint8).repeat(3, 2)
        behind = cv2.resize(grain, (canvas.width, canvas.height))
    share = canvas.between(0.08, 0.35)
    canvas.pixels = cv2.addWeighted(canvas.pixels, 1 - share, behind, share, 0)


def logo(canvas: Canvas, within: Box) -> None:
    width, height = (round(canvas.unit * canvas.between(0.05, 0.2)) for _ in range(2))
    canvas.put((picture(canvas, width, height)[..., 0].copy(), []), "picture", "mark", within)


def postmark(canvas: Canvas, x: float, y: float) -> None:
    """A ring with the town of posting, or a machine's lines of type, and wavy lines or a slogan beside it."""
    rng, ink = canvas.rng, canvas.rng.choice(POSTAL_INKS)
    town = phrase("{town}|{town} {country}|{town}, {day}", rng, canvas.origin).upper()
    date = phrase("{day} JUN|{day}.{day}.{day}|OCT {day}|{day} MAR {year}", rng)
    if canvas.chance(0.65):
        radius = round(canvas.unit * canvas.between(0.075, 0.125))
        mark, angle = _ring(town, [date, phrase("{day} PM|{year}|{country}", rng, canvas.origin)[:9]], radius), 25
    else:
        lines = [town, date, *(phrase(phrases.FRANKING, rng, canvas.origin) for _ in range(rng.randint(0, 2)))]
        mark, angle = canvas.printed(lines, canvas.between(0.018, 0.032), canvas.between(1.2, 2), 0.5), 1
    half_x, half_y = 0.6 * mark[0].shape[1] / canvas.width, 0.6 * len(mark[0]) / canvas.height
    area = x - half_x, y - half_y, x + half_x, y + half_y
    over = not canvas.touches(tuple(np.multiply(area, [canvas.width, canvas.height] * 2)), DESTINATION)
    over |= canvas.chance(0.25)
    canvas.put(_worn(canvas, mark), "postmark", "mark", area, ink=ink, angle=rng.gauss(0, angle), over=over)
    beside = x + half_x, y - 0.1, x + half_x + 0.4, y + 0.1
    if canvas.chance(0.25):
        words = phrase(phrases.SLOGANS, rng, canvas.origin).split()
        slogan = canvas.printed([" ".join(words[:2]), " ".join(words[2:]) or "NOW"], 0.028, align=0.5)
        canvas.put(_worn(canvas, slogan), "postmark", "mark", beside, (0, 0.5), ink=ink, over=over)
    elif canvas.chance(0.75):
        waves = np.full((round(0.16 * canvas.unit), round(canvas.between(0.2, 0.45) * canvas.unit)), 255, np.uint8)
        xs = np.arange(0, waves.shape[1], 4)
        wave = canvas.between(0, 9) * np.sin(xs / canvas.between(14, 35))
        for level in np.linspace(12, len(waves) - 12, rng.randint(4, 8)):
            cv2.polylines(waves, [np.column_stack([xs, level + wave]).astype(np.int32)], False, (0,), 2, cv2.LINE_AA)
        canvas.tint(
            _worn(canvas, (waves, []))[0],
            max(0, int(beside[0] * canvas.width)),
            max(0, int(beside[1] * canvas.height)),
            ink,
        )


def bar_code(canvas: Canvas, within: Box, postal: bool, at: tuple[float, float] | None = None) -> None:
    """The post's row of short bars, or a shop's code with its number."""
    if postal:
        step, height = max(4, round(0.007 * canvas.unit)), round(canvas.between(0.016, 0.03) * canvas.unit)
        bars = np.full((height, step * canvas.rng.randint(30, 65)), 255, np.uint8)
        for x in range(0, bars.shape[1], step):
            top, bottom = canvas.noise.integers(0, 2, 2) * (height // 3)
            bars[top : height - bottom, x : x + step // 2] = 0
        ink = canvas.rng.choice([BLACK, (70, 70, 70), (250, 180, 130)])
    else:
        stripes = canvas.noise.integers(0, 2, (1, 80), np.uint8) * np.uint8(255)
        bars = cv2.resize(stripes, (round(0.2 * canvas.unit), round(0.09 * canvas.unit)), interpolation=cv2.INTER_AREA)
        number = print_lines([str(canvas.rng.getrandbits(42))], "DejaVuSansMono", 0.022 * canvas.unit)[0]
        bars[-len(number) :, : number.shape[1]] = number[:, : bars.shape[1]]
        ink = BLACK
    canvas.put((bars, []), "bar code", "mark", within, at, ink=ink)


def sticker(canvas: Canvas, within: Box) -> None:
    lines = [phrase(phrases.ENDORSEMENTS, canvas.rng) for _ in range(canvas.rng.randint(1, 2))]
    lines += [phrase("{country} Post", canvas.rng, canvas.origin)] * canvas.chance(0.3)
    pixels, regions = canvas.printed(lines, canvas.between(0.018, 0.04), align=0.5)
    label = (~pixels if canvas.chance(0.6) else pixels), regions
    canvas.put(label, "sticker", "print", within, ink=(25, 55, 160), angle=canvas.rng.gauss(0, 5))


def _ring(rim: str, middle: list[str], radius: int) -> Written:
    side = 2 * radius + 6
    band = np.full((radius, round(5.4 * radius)), 255, np.uint8)
    words = print_lines([rim], "DejaVuSans", 0.27 * radius)[0][:, : band.shape[1]]
    start = (band.shape[1] - words.shape[1]) // 2
    band[2 : 2 + len(words), start : start + words.shape[1]] = words
    y, x = np.mgrid[:side, :side].astype(np.float32) - side / 2
    along = (np.arctan2(x, -y) / (2 * np.pi) + 0.5) * band.shape[1]
    pixels = cv2.remap(band, along, radius - np.hypot(x, y), cv2.INTER_LINEAR, borderValue=255)
    date = print_lines(middle, "DejaVuSans", 0.25 * radius, align=0.5)[0][:side, :side]
    top, left = (side - len(date)) // 2, (side - date.shape[1]) // 2
    under = pixels[top : top + len(date), left : left + date.shape[1]]
    np.minimum(under, date, out=under)
    cv2.circle(pixels, (side // 2, side // 2), radius, (0,), 2, cv2.LINE_AA)
    return pixels, [Region("l0", "line", box_polygon(0, 0, side, side))]


def _worn(canvas: Canvas, mark: Written) -> Written:
    """Unevenly inked."""
    fading = cv2.resize(
        canvas.noise.uniform(-60, canvas.between(0, 220), (6, 9)).clip(0).astype(np.uint8), mark[0].shape[::-1]
    )
    return cv2.add(mark[0], fading), mark[1]
