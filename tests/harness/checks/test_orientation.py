import pytest

from curate.audit.contract import AuditContext
from curate.core.records import Record
from curate.truth.importing import import_records
from harness import audit
from harness.checks import orientation
from harness.synth import make_characters, make_mail, sample_of


def fill(store, images):
    import_records(store, [Record(name, picture=sample_of(Record(name), own)[1].data) for name, own in images.items()])
    return AuditContext(store, store.version())


def test_turned_addresses_are_found_and_upright_ones_are_not(store):
    pieces = [piece.pixels for piece in make_mail(8, seed=3, faults=False)]
    turned = {f"turned{at}": pixels[::-1, ::-1].copy() for at, pixels in enumerate(pieces[:4])}
    context = fill(store, {f"upright{at}": pixels for at, pixels in enumerate(pieces)} | turned)
    assert {found.id for found in orientation.find(context)} == set(turned)


@pytest.mark.parametrize("field", ["country", "text"])
def test_the_findings_do_not_depend_on_the_other_checks(store, field):
    pieces = list(make_mail(6, seed=3, faults=False))
    images = [pieces[0].pixels[::-1, ::-1].copy(), *(piece.pixels for piece in pieces[1:])]
    import_records(
        store,
        [
            Record(f"m{at}", fields={field: getattr(piece, field)}, picture=sample_of(Record("m"), pixels)[1].data)
            for at, (piece, pixels) in enumerate(zip(pieces, images, strict=True))
        ],
    )
    alone = audit(store, checks=["orientation"]).findings
    assert [found.id for found in alone] == ["m0"]
    assert audit(store, kinds=["upside_down"]).findings == alone


def test_a_lone_character_is_never_upside_down(store):
    digits = {record.id: picture.gray()[::-1, ::-1].copy() for record, picture in make_characters(12, "469")}
    assert not list(orientation.find(fill(store, digits)))


def test_a_linked_image_that_comes_back_is_looked_at(store, tmp_path):
    data = sample_of(Record("a"), next(make_mail(1, seed=5, faults=False)).pixels[::-1, ::-1].copy())[1].data
    (path := tmp_path / "a.png").write_bytes(data)
    import_records(store, [Record("a", file="a.png", path=str(path))], link=True)
    path.unlink()
    assert not list(orientation.find(AuditContext(store, store.version())))
    path.write_bytes(data)
    assert [found.id for found in orientation.find(AuditContext(store, store.version()))] == ["a"]
