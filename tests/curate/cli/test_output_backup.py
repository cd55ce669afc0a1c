def backups(folder):
    return {path.name: path.read_text() for path in folder.glob("*.bak")}


def test_a_file_of_the_users_is_kept_when_out_replaces_it(letters, cli, tmp_path):
    truth = (tmp_path / "truth.csv").read_text()
    result = cli("ls", "writer=bob", "--out", "truth.csv")
    assert backups(tmp_path) == {"truth.csv.bak": truth}
    assert "truth.csv.bak" in result.stderr


def test_running_again_leaves_no_copy_unless_the_result_was_edited(letters, cli, tmp_path):
    cli("ls", "--out", "list.csv")
    cli("ls", "writer=bob", "--out", "list.csv")
    assert backups(tmp_path) == {}
    for notes in ("an hour's notes", "more notes"):
        (tmp_path / "list.csv").write_text(notes)
        cli("ls", "--out", "list.csv")
    assert backups(tmp_path) == {"list.csv.bak": "an hour's notes", "list.csv.2.bak": "more notes"}


def test_a_command_that_fails_leaves_the_file_as_the_users(letters, cli, tmp_path):
    truth = (tmp_path / "truth.csv").read_text()
    cli("ls", "colour=red", "--out", "truth.csv", status=2)
    assert backups(tmp_path) == {}
    cli("ls", "--out", "truth.csv")
    assert backups(tmp_path) == {"truth.csv.bak": truth}


def test_a_slip_in_a_later_option_leaves_no_copy(letters, cli, tmp_path):
    result = cli("audit", "--out", "truth.csv", "--top", "many", status=2)
    assert "--top" in result.stderr
    assert backups(tmp_path) == {}
