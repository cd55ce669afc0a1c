"""The address grammar, on text that a perfect recognizer has read."""

import numpy as np
import pytest

from curate.core.geometry import box_polygon
from curate.core.records import Region
from curate.countries import codes
from harness.mail.bayes.initials import end_letters
from harness.mail.bayes.measures import reconcile
from harness.mail.parsing.grammar import Address, interpret
from harness.mail.parsing.postcodes import find_code
from harness.mail.parsing.posteriors import posteriors_of
from harness.stages.protocols import Crop, Recognition


def letters(text):
    crop = Crop(Region("l", "line", box_polygon(0, 0, 10 * len(text), 20)), np.zeros((1, 1), np.uint8))
    return posteriors_of([(crop, Recognition(text, 0.99))])


def address(text):
    lines = ["A Person", *text.split("|")]
    return Address([interpret(n, letters(line)) for n, line in reversed(list(enumerate(lines)))], len(lines))


@pytest.mark.parametrize(
    ("text", "country"),
    [
        ("1 High Street|Leeds|U.K.", "GB"),
        ("Ring 4|1010 Wien|Österreich", "AT"),
        ("4 Rue Haute|75001 Paris France", "FR"),
        ("9 Beach Road|Nelson|New Zealand|By Air Mail", "NZ"),
        ("9 Long Road|Bristol|Royaume-Uni|Europe", "GB"),
        ("Box 12|Malabo|Equatorial Guinea", "GQ"),
        ("Box 12|Kano|Nigeria", "NG"),
        ("Box 12|Zinder|Niger", "NE"),
        ("Box 12|Brazzaville|Congo", "CG"),
        ("Box 12|Kinshasa|Congo", "CD"),
        ("Box 12|Gondar|ETHOPIA", "ET"),
        ("Dorfweg 2|Kleinhusen|DE", "DE"),
        ("12 France Road|Leeds|UK", "GB"),
        ("Rua Alta 3|Salvador 40349-294", "BR"),
        ("Dorpsweg 3|2489 AB Xqzt", "NL"),
        ("Via Roma 3|06121 Perugia", "IT"),
        ("Hauptstr. 3|80331 München", "DE"),
        ("5 Elm Street|Atlanta, Georgia 30301", "US"),
        ("5 Elm Street|Albuquerque, New Mexico 87101", "US"),
        ("5 Elm Street|London ON N6A 3K7", "CA"),
        ("5 Elm Street|London SW1A 1AA", "GB"),
        ("5 Elm Street|Perth WA 6000", "AU"),
        ("5 Elm Street|Belfast|Northern Ireland", "GB"),
        ("5 Elm Street|Sydney NSW 2000|Austrlia", "AU"),
    ],
)
def test_an_address_is_routed_by_name_place_and_code(text, country):
    probabilities = address(text).probabilities()
    assert codes()[probabilities.argmax()] == country
    assert probabilities.max() > 0.3


def test_an_address_that_names_nothing_is_in_doubt():
    assert address("Xqzt Wvbn|Kkrrp").probabilities().max() < 0.3


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("1010 Wien", "1010"),
        ("1234 AB Delft", "1234AB"),
        ("Leeds LS1 4AP", "LS14AP"),
        ("Praha 110 00", "11000"),
        ("1O115Berlin", "10115"),
        ("12 Station Road", None),
        ("France", None),
    ],
)
def test_the_postal_code_is_found(line, code):
    found = find_code(letters(line))
    assert (found and found.likeliest()) == code


def test_end_letters_are_those_of_the_word_and_not_of_its_line():
    (first, first_probability), (last, _) = end_letters(letters("Lima Peru 15"), 4, 8)
    assert (first, last) == ("P", "U")
    assert 0.8 < first_probability < 1


def test_three_estimates_of_length_are_reconciled():
    assert reconcile(7, 7, 6, cursive=False) == 7
    assert reconcile(6, 7, 6, cursive=True) == 6
    assert reconcile(3, 7, 6, cursive=True) == 7
    assert reconcile(3, 7, 6, cursive=False) == 6
