import pytest

from curate.formats.paths import PathIndex

FILES = ["scans/a/7.png", "scans/b/7.png", "scans/b/8.png", "scans/b/8.jpg", "Müller.png", "old/Müller.png"]
INDEX = PathIndex((file, file) for file in FILES)


@pytest.mark.parametrize(
    ("path", "closest", "ending_with"),
    [
        ("a\\7.png", [0], [0]),
        ("./7.png", [0, 1], [0, 1]),
        ("/elsewhere/b/7.gt.txt", [1], []),
        ("8.jpg", [3], [3]),
        ("b/8", [2, 3], []),
        ("Mu\u0308ller.png", [4, 5], [4]),
        ("9.png", [], []),
        ("", [], []),
    ],
)
def test_a_path_names_the_files_that_end_like_it(path, closest, ending_with):
    assert INDEX.closest(path) == [FILES[number] for number in closest]
    assert INDEX.ending_with(path) == [FILES[number] for number in ending_with]
