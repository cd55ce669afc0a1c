"""The words on a whole piece: domestic addresses, and all that stands around an address and names other places."""

import random
from dataclasses import replace

from curate.countries import name_of, names_of
from curate.countries.places import towns_of
from curate.countries.postal import postal_format
from curate.countries.regions import written_regions
from harness.synth.addresses import FAMILY_NAMES, GIVEN_NAMES, STREET_NAMES, Address, destinations, make_address, towns
from harness.synth.writers import writable

# People are often called what places are.
PLACE_LIKE_NAMES = "Georgia Virginia Jordan Charlotte Florence Chad Victoria Sydney India Austin Holland Leon Lincoln"
TITLES = ("Mr.", "Mrs.", "Miss", "Miss", "Mr. & Mrs.", "Dr.", "Master", "Pvt.", "Lt.", "Rev.", "Ms", "Mr", "Mrs")
MESSAGES = (
    "Dear {given},|Hello from {town}!|Greetings from {country}|We arrived in {town} on Monday and|the weather is fine"
    "|wish you were here|I hope you are all well|will write a letter soon|thank you for the card|tomorrow we go to "
    "{town}|we love {country}|see you next week|it has rained all day|give my love to mother|am having a good time"
    "|the food is wonderful|home on the {number}th|got your letter today|Liebe Grüße aus {town}|il fait très beau"
    "|un abrazo desde {country}|how is the baby?|this is our hotel|Happy birthday!|best wishes"
)
SIGNATURES = "Love, {given}|Yours truly|{given}|From {given}|xxx|{town}|{country}|{given} {family}"
CAPTIONS = (
    "{town}, {country}|{country}|{town}|The old harbour of {town} at sunset|View of {street} Street, {town}"
    "|Built in {year}, the cathedral is the largest in {country}|and is visited by thousands of people every year."
    "|Museum of Fine Art, {town}|{given} {family} ({year}), oil on canvas|Greetings from {country}"
)
IMPRINTS = (
    "Printed in {country}|Made in {country}|Published by {family} & Co., {town}|Photo: {given} {family}"
    "|© {year} {family} Editions. All rights reserved.|www.{family}cards.com|Tel. {number} {year} {number}|No. {year}"
    "|{family} Ltd, {number} {street} Road, {town}, {country}|{town} - {country}|Imprimé en {country}|{family}"
    "|Do not write below this line|Recycled paper"
)
HEADINGS = "POST CARD|POST CARD|Post Card|CARTE POSTALE|POSTKARTE|{country} POSTAL CARD|UNION POSTALE UNIVERSELLE"
INSTRUCTIONS = "THIS SPACE FOR ADDRESS ONLY|ADDRESS|The address only to be written here|NAME AND ADDRESS|Adresse"
SLOGANS = (
    "BUY WAR SAVINGS BONDS|POST EARLY FOR CHRISTMAS|VISIT {country}|Delivered by {country} Post|Please recycle"
    "|Important documents enclosed|Private and confidential|{family} Bank|{family} Insurance {country}|Open at once"
    "|PASSED BY EXAMINER {year}|ADDRESS SERVICE REQUESTED|This is not a circular"
)
ENDORSEMENTS = "AIR MAIL|PAR AVION|By Air Mail|PRIORITY|VIA AIR MAIL|Luftpost|PRIORITAIRE|FIRST CLASS"
NOTES = "{number}/{day}/{day}|{day} May {year}|Par avion|Air mail|Free|Answered|Rec'd June {day}|{town} {year}|{number}"
RETURNS = "From|From:|Sender:|Return to|If undelivered please return to:|After 5 days return to|Abs.|Exp."
FRANKING = "POSTAGE PAID|{country}|{town}|PERMIT NO. {number}|PRSRT STD|Port payé|{day}.{day}.{year}|{country} POST"
REFERENCES = "{year}{number} {year}/{number}|*{year}{year}{number}*|Ref. {number}-{year}|Private and confidential"
PROSE = f"{MESSAGES}|{CAPTIONS}"
RECEIPT = "TOTAL {number}.{day}|CASH {number}.00|{day} x {street} {number}.{day}|TAX {day}%|Invoice {year}|THANK YOU"


def phrase(choices: str, rng: random.Random, origin: str | None = None) -> str:
    """One of the phrases between `|`, filled in with places of the country of `origin`, or of any."""
    origin = origin or rng.choice(destinations()[:60])
    filled = rng.choice(choices.split("|")).format(
        given=rng.choice(GIVEN_NAMES.split()),
        family=rng.choice(FAMILY_NAMES.split()),
        street=rng.choice(STREET_NAMES.split()),
        town=rng.choice(towns(origin)),
        country=name_of(origin),
        number=int(900 ** rng.random()),
        day=rng.randint(1, 28),
        year=rng.randint(1850, 2030),
    )
    return writable(filled)


def person(rng: random.Random, titled: float = 0.3) -> str:
    given, family = (
        rng.choice((PLACE_LIKE_NAMES if rng.random() < 0.2 else names).split()) for names in (GIVEN_NAMES, FAMILY_NAMES)
    )
    if rng.random() > titled:
        return f"{given} {family}"
    return f"{rng.choice(TITLES)} {rng.choice([given, given, given[0] + '.'])} {family}"


def domestic_address(country: str, rng: random.Random, old: bool) -> Address:
    """With no country, and if `old` with no postal code either: a town, and mostly its state or a county."""
    regions = written_regions(country)
    if not regions:
        return make_address(country, rng, "absent")
    listed = [town for town in towns_of(country) if town.name.isascii() and len(town.name) < 18]
    town = rng.choices(listed, [max(town.population, 1000) ** 0.8 for town in listed])[0]
    spellings = next((region for region in regions if region[0] == town.state), None) or rng.choice(regions)
    if country == "US":
        spellings = spellings[1:] if old else spellings[:1]
    region = rng.choice(spellings) if country == "US" or town.population < 150_000 else ""
    region += "." * (old and 0 < len(region) < 6 and not region.endswith("."))
    code = "" if old else postal_format(country).sample(rng)
    lines = [person(rng, 0.9 if old else 0.5)]
    if rng.random() < 0.2:
        lines.append(phrase("c/o {given} {family}|{street} House|R.F.D. {day}|{family} & Co.", rng))
    if not old or rng.random() < 0.75:
        lines.append(phrase("{number} {street} St.|{number} {street} Ave|{number} {street} Road|Box {number}", rng))
    if country == "GB":
        lines += [town.name, region, code]
    elif old and rng.random() < 0.6:
        lines += [town.name + rng.choice(["", ","]), region]
    else:
        lines.append(f"{town.name}{rng.choice([',', ',', ''])} {region} {code}".strip(", "))
    return Address(tuple(filter(None, lines)), country, "", "absent", code)


def in_two_languages(address: Address, rng: random.Random) -> Address:
    """With another of the country's names beside the one that ends the address."""
    names = (writable(name.text) for name in names_of(address.country) if name.kind in ("native", "foreign"))
    others = [name for name in names if 3 < len(name) < 16 and name.lower() != address.written.lower()]
    if address.place != "last line" or not others:
        return address
    both = rng.choice(["{} / {}", "{} ({})", "{} - {}"]).format(address.written, rng.choice(others))
    return replace(address, lines=(*address.lines[:-1], both), written=both)
