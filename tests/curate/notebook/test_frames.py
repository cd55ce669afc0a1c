import pandas as pd
import pytest

import curate


def test_frames_go_in_and_come_out(store, scan, tmp_path):
    scan("a.png"), scan("b.png")
    frame = pd.DataFrame({"id": ["a", "b"], "file": ["a.png", "b.png"], "writer": [7, None], "country": ["NA", None]})
    curate.import_frame(store, frame.set_index("id"), images=tmp_path)
    curate.apply_frame(store, pd.DataFrame({"id": ["b"], "country": ["Peru"]}))
    assert store.frame(["writer", "country"]).fillna("").to_numpy().tolist() == [["7", "NA"], ["", "PE"]]
    with pytest.raises(curate.BadRows, match=r"^DataFrame, row 1"):
        curate.apply_frame(store, pd.DataFrame({"id": ["c"], "country": ["Peru"]}))


def test_findings_show_with_their_images_and_text_stays_text(letters):
    findings = [curate.Finding("m1", "wrong", 0.9, "<script>", "country", "FR", "DE")]
    html = curate.gallery(letters, findings)._repr_html_()
    assert "data:image/png" in html
    assert "<script>" not in html
    curate.apply_frame(letters, curate.findings_frame(findings))
    assert letters.record("m1").fields["country"] == "DE"
